import { add, byId, call, fillWithLinks, Refusal, say, translatePage } from "./common.js";

const LONGEST_TEXT = 5000, LONGEST_ALIGNED = 300;
const send = (path, body) => call(path, body, byId("key").value.trim());
const length = (text) => [...text].length;

async function showHealth() {
  const health = await call("health");
  const isFaq = health.kind === "faq";
  byId("about").textContent = isFaq
    ? say(`an FAQ of ${health.entries} entries`, `FAQ，共 ${health.entries} 条`)
    : say(`a ${health.task} model`, `${health.task} 模型`);
  byId("second-row").hidden = isFaq;
  if (isFaq) {
    byId("first-label").textContent = say("Question", "问题");
    byId("go").textContent = say("Ask", "提问");
  }
  return health;
}

function showAnswer(text, { declined = false, title }) {
  fillWithLinks(byId("answer"), text);
  byId("answer").classList.toggle("declined", declined);
  byId("list-title").textContent = title;
  byId("list").replaceChildren();
  byId("result").hidden = false;
}

function addRow(score) {
  const row = byId("list").insertRow();
  add(row, "td", score.toFixed(3));
  return row;
}

async function ask(question) {
  const reply = await send("ask", { question, top: 5 });
  const isChoice = reply.choices.length > 0;
  const listed = isChoice ? reply.choices : reply.suggestions;
  const noAnswer = isChoice ? say("Which do you mean?", "您想问的是哪一个？") : say("No answer.", "没有答案。");
  const title = listed.length && !isChoice ? say("Nearest entries", "最接近的条目") : "";
  showAnswer(reply.answer ?? noAnswer, { declined: reply.answer === null, title });
  for (const near of listed) {
    const entry = add(add(addRow(near.score), "td"), "details");
    const summary = add(entry, "summary", near.question);
    if (near.differs) add(summary, "small", near.differs);
    const answer = add(entry, "p");
    answer.className = "answer";
    fillWithLinks(answer, near.answer);
  }
}

function verdict(score, prediction, scale) {
  if (Array.isArray(score)) {
    const chances = scale.labels.map((label, at) => [label, score[at]]).sort((a, b) => b[1] - a[1]);
    return chances.slice(0, 5).map(([label, chance]) => `${label}: ${chance.toFixed(3)}`).join(", ");
  }
  const scored = say(`Score ${score.toFixed(3)}`, `得分 ${score.toFixed(3)}`);
  if (scale.threshold === null) {
    return scored + say(`, on a scale from ${scale.low} to ${scale.high}`, `（范围 ${scale.low} 至 ${scale.high}）`);
  }
  const outcome = prediction === scale.labels[1] ? say("a match", "匹配") : say("no match", "不匹配");
  const threshold = scale.threshold.toFixed(3);
  return say(`${scored}: ${outcome} (the threshold is ${threshold})`, `${scored}：${outcome}（阈值 ${threshold}）`);
}

async function compare(text, others, task) {
  if (!others.length) throw new Refusal(say("Type a text to compare with.", "请输入要比较的文本。"));
  const scale = await send("scale");
  if (task !== "classify") others = (await send("rank", { query: text, candidates: others })).hits.map((hit) => hit.text);
  const { scores, predictions } = await send("score", { pairs: others.map((other) => [text, other]) });
  showAnswer(verdict(scores[0], predictions?.[0], scale), { title: say("Scores", "得分") });
  others.forEach((other, at) => {
    const row = addRow(Math.max(...[scores[at]].flat()));
    add(row, "td", other);
    if (task === "classify") add(row, "td", predictions[at] ?? "");
  });
  await showAlignment(text, others[0]).catch(() => {}); // the scores stand without it
}

async function showAlignment(left, right) {
  if (Math.max(length(left), length(right)) > LONGEST_ALIGNED) return;
  const found = await send("align", { left, right });
  const grid = byId("grid");
  grid.replaceChildren();
  const top = grid.insertRow();
  for (const word of ["", ...found.right]) add(top, "th", word);
  found.left.forEach((word, at) => {
    const row = grid.insertRow();
    add(row, "th", word);
    for (const weight of found.weights[at]) {
      const cell = add(row, "td");
      cell.style.setProperty("--weight", weight);
      cell.title = weight.toFixed(2);
    }
  });
  byId("source").textContent =
    found.source === "attention" ? say("the net's attention", "网络的注意力") : say("words that the texts share", "共有的词");
  byId("aligned").hidden = false;
}

function showError(error) {
  const wrongKey = say("That API key is wrong.", "API 密钥不对。");
  const noKey = say("This server needs its API key.", "此服务器需要 API 密钥。");
  const needsKey = error.status === 401;
  if (needsKey) byId("key-row").hidden = false;
  byId("error").textContent = !needsKey ? error.message : byId("key").value ? wrongKey : noKey;
}

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("go").disabled = byId("result").hidden = byId("aligned").hidden = true;
  byId("waiting").hidden = false;
  byId("error").textContent = "";
  try {
    const text = byId("first").value;
    const others = byId("second").value.split("\n").filter((line) => line.trim());
    if ([text, ...others].some((line) => length(line) > LONGEST_TEXT)) {
      throw new Refusal(say("A text may have at most 5,000 characters.", "每段文本最多 5,000 个字符。"));
    }
    const health = await showHealth();
    await (health.kind === "faq" ? ask(text) : compare(text, others, health.task));
  } catch (error) {
    showError(error);
  }
  byId("go").disabled = false;
  byId("waiting").hidden = true;
});

translatePage();
showHealth().catch(showError);
