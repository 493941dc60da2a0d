"use strict";
// Users' text only ever enters the page through textContent.
const LONGEST_ALIGNED = 300;
const byId = (id) => document.getElementById(id);
let health;

async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (byId("key").value) headers.Authorization = `Bearer ${byId("key").value}`;
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
  if (response.status === 401) {
    byId("key-row").hidden = false;
    throw new Error("This server needs its API key.");
  }
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

function addCell(row, tag, text) {
  const cell = row.appendChild(document.createElement(tag));
  cell.textContent = text;
  return cell;
}

async function ask(question) {
  const reply = await post("ask", { question, top: 5 });
  return {
    answer: reply.answer,
    title: "Nearest entries",
    rows: reply.suggestions.map((near) => [near.score, near.question]),
  };
}

async function compare(text) {
  const others = byId("second").value.split("\n").filter((line) => line.trim());
  if (!others.length) throw new Error("Type a text to compare with.");
  const reply = await post("score", { pairs: others.map((other) => [text, other]) });
  const rows = others.map((other, at) => [Math.max(...[reply.scores[at]].flat()), other, reply.predictions?.[at]]);
  if (health.task !== "classify") rows.sort((a, b) => b[0] - a[0]);
  const [score, , prediction] = rows[0];
  const answer = `Score ${score.toFixed(3)}` + (prediction == null ? "" : `, predicted label: ${prediction}`);
  return { answer, title: "Scores", rows };
}

async function showAlignment(left, right) {
  byId("aligned").hidden = true;
  if (right === undefined || Math.max(left.length, right.length) > LONGEST_ALIGNED) return;
  const found = await post("align", { left, right });
  const grid = byId("grid");
  grid.replaceChildren();
  const top = grid.insertRow();
  for (const word of ["", ...found.right]) addCell(top, "th", word);
  found.left.forEach((word, at) => {
    const row = grid.insertRow();
    addCell(row, "th", word);
    for (const weight of found.weights[at]) {
      const cell = addCell(row, "td", "");
      cell.style.setProperty("--weight", weight);
      cell.title = weight.toFixed(2);
    }
  });
  byId("source").textContent = found.source === "attention" ? "the net's attention" : "words that the texts share";
  byId("aligned").hidden = false;
}

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("go").disabled = byId("result").hidden = true;
  byId("error").textContent = "";
  try {
    const text = byId("first").value;
    const { answer, title, rows } = await (health.kind === "faq" ? ask : compare)(text);
    byId("answer").textContent = answer ?? "No answer.";
    byId("answer").classList.toggle("declined", answer === null);
    byId("list-title").textContent = rows.length ? title : "";
    byId("list").replaceChildren();
    for (const [score, ...cells] of rows) {
      const row = byId("list").insertRow();
      for (const cell of [score.toFixed(3), ...cells]) addCell(row, "td", cell ?? "");
    }
    await showAlignment(text, rows[0]?.[1]);
    byId("result").hidden = false;
  } catch (error) {
    byId("error").textContent = error.message;
  }
  byId("go").disabled = false;
});

fetch("health").then((response) => response.json()).then((found) => {
  health = found;
  const isFaq = health.kind === "faq";
  byId("about").textContent = isFaq ? `an FAQ of ${health.entries} entries` : `a ${health.task} model`;
  byId("second-row").hidden = isFaq;
  if (isFaq) {
    byId("first-label").textContent = "Question";
    byId("go").textContent = "Ask";
  }
  byId("go").disabled = false;
});
