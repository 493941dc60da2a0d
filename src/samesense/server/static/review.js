import { add, byId, call, say, translatePage } from "./common.js";

const KEYS = { 0: "none", n: "new", f: "find", s: "skip", u: "undo" };
const REASONS = {
  gap: say("the FAQ seems to lack it", "FAQ 中似乎没有"),
  unsure: say("the FAQ is unsure", "FAQ 没有把握"),
  random: say("picked at random", "随机抽取"),
};
let review, at, isBusy = false;

const isDecided = (row) => Boolean(row.verdict || row.new_answer);
const draftKey = () => `draft ${review.rows[at].question}`;

function show(from) {
  const { rows, file } = review;
  at = rows.findIndex((row, number) => number >= from && !isDecided(row));
  byId("progress").textContent = `${rows.filter(isDecided).length} / ${rows.length}`;
  byId("current").hidden = at < 0;
  byId("done").hidden = at >= 0;
  byId("done").textContent = say(`Done. Run samesense faq learn on ${file}`, `已完成。请对 ${file} 运行 samesense faq learn`);
  byId("new-form").hidden = byId("find-form").hidden = true;
  document.activeElement.blur();
  if (at < 0) return;
  const row = rows[at];
  byId("question").textContent = row.question;
  byId("why").textContent = `${say(`${row.similar} like it in the log`, `日志中有 ${row.similar} 条类似问题`)} · ${REASONS[row.picked] ?? ""}`;
  byId("new-answer").value = sessionStorage.getItem(draftKey()) ?? "";
  byId("new-form").hidden = !byId("new-answer").value;
  const written = rows.filter((other) => other.new_answer).map(({ question, new_answer }) => ({ question, answer: new_answer }));
  showOffers([...row.suggestions, ...new Map(written.map((offer) => [offer.answer, offer])).values()].slice(0, 9));
}

/** An offer without an id is an entry that was written in this review. */
function showOffers(offers) {
  byId("offers").replaceChildren();
  offers.forEach((offer, number) => {
    const button = add(byId("offers"), "button");
    button.className = "plain offer";
    add(button, "kbd", number + 1);
    add(button, "strong", ` ${offer.question}`);
    add(button, "span", offer.answer);
    button.addEventListener("click", () => (offer.id ? decide(at, offer.id) : decide(at, "new", offer.answer)));
  });
}

async function attempt(work) {
  if (isBusy) return;
  isBusy = true;
  byId("error").textContent = "";
  await work().catch((error) => (byId("error").textContent = error.message));
  isBusy = false;
}

const decide = (row, verdict, new_answer = "") =>
  attempt(async () => {
    const decided = review.rows[row];
    await call("verdict", { row, question: decided.question, verdict, new_answer });
    sessionStorage.setItem(`draft ${decided.question}`, verdict ? "" : decided.new_answer);
    Object.assign(decided, { verdict, new_answer });
    show(row);
  });

function open(form, field) {
  byId(form).hidden = false;
  byId(field).focus();
}

function onSubmit(form, action) {
  byId(form).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

byId("none").addEventListener("click", () => decide(at, "none"));
byId("new").addEventListener("click", () => open("new-form", "new-answer"));
byId("find").addEventListener("click", () => open("find-form", "words"));
byId("skip").addEventListener("click", () => show(at + 1));
byId("undo").addEventListener("click", () => {
  const last = review.rows.findLastIndex((row, number) => isDecided(row) && (at < 0 || number < at));
  if (last >= 0) decide(last, "");
});
byId("new-answer").addEventListener("input", (event) => sessionStorage.setItem(draftKey(), event.target.value));
onSubmit("new-form", () => decide(at, "new", byId("new-answer").value));
onSubmit("find-form", () =>
  attempt(async () => {
    showOffers(await call("search", { text: byId("words").value }));
    document.activeElement.blur();
  }),
);

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea")) return;
  const button = byId(KEYS[event.key.toLowerCase()]) ?? byId("offers").children[Number(event.key) - 1];
  if (!button?.offsetParent) return;
  event.preventDefault();
  button.click();
});

translatePage();
attempt(async () => {
  review = await call("rows");
  show(0);
});
