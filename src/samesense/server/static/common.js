// What both pages share. Users' text only ever enters a page as a text node.
const WAIT_SECONDS = 65; // a little longer than the server gives a request
const asked = new URLSearchParams(location.search).get("lang") ?? navigator.language;
const isChinese = asked.toLowerCase().startsWith("zh");

export const byId = (id) => document.getElementById(id);
export const say = (english, chinese) => (isChinese ? chinese : english);

export function translatePage() {
  document.documentElement.lang = say("en", "zh");
  if (isChinese) for (const node of document.querySelectorAll("[data-zh]")) node.textContent = node.dataset.zh;
  Object.assign(byId("language"), { textContent: say("中文", "English"), href: say("?lang=zh", "?lang=en") });
}

export function add(parent, tag, text = "") {
  const node = parent.appendChild(document.createElement(tag));
  node.textContent = text;
  return node;
}

/** Text whose http and https addresses can be clicked. */
export function fillWithLinks(node, text) {
  node.replaceChildren();
  text.split(/(https?:\/\/[!#-&(-;=?-Z_a-z~]*[\w/=#-])/).forEach((part, at) => {
    if (at % 2) Object.assign(add(node, "a", part), { href: part, target: "_blank", rel: "noopener noreferrer" });
    else node.append(part);
  });
}

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A GET, or with a body a POST. Every failure becomes a Refusal in words that the user can act on. */
export async function call(path, body, key) {
  const headers = { "Content-Type": "application/json" };
  // A header holds bytes, so the key goes as its UTF-8.
  if (key) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  const request = { headers, signal: AbortSignal.timeout(WAIT_SECONDS * 1000) };
  if (body) Object.assign(request, { method: "POST", body: JSON.stringify(body) });
  const response = await fetch(path, request).catch((error) => {
    if (error.name === "TimeoutError") throw new Refusal(say("The server did not reply in time.", "服务器没有及时响应。"));
    throw new Refusal(say("The server cannot be reached. Is it running?", "连接不上服务器，请确认它在运行。"));
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const status = response.status;
  const failure = say(`The server is not available (status ${status}). Try again.`, `服务器暂不可用（状态 ${status}），请重试。`);
  throw new Refusal(typeof reply?.detail === "string" ? reply.detail : failure, status);
}
