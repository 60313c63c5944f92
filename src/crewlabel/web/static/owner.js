// Keeps the owner's pages fresh by fetching them again, and sends what their buttons say.

const notice = document.getElementById("notice");
const SILENT = "The server is not answering, so these figures may be old.";
let shown = document.querySelector("main").innerHTML;
let refusal = "";
let latest = 0;

async function refresh() {
  const mine = ++latest;
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
  if (reply.status === 401 || reply.status === 403) return "This link is no longer valid. `crewlabel serve` prints a new one.";
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  if (mine === latest && fresh.innerHTML !== shown && !document.querySelector("main :active")) {
    const focused = document.activeElement.id;
    shown = fresh.innerHTML;
    document.querySelector("main").replaceWith(fresh);
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
  return refusal;
}

async function redraw() {
  notice.textContent = await refresh().catch(() => SILENT);
}

async function post({ post, body }) {
  const reply = await fetch(post, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  return reply.ok ? "" : (await reply.json()).detail;
}

addEventListener("click", async ({ target }) => {
  if (!target.dataset?.post) return;
  refusal = await post(target.dataset).catch(() => "That did not reach the server. Try it again.");
  await redraw();
});

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, 2000));
  if (!document.hidden) await redraw();
}
