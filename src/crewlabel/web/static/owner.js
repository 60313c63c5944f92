// Keeps the owner's page fresh by fetching it again.

const notice = document.getElementById("notice");
let shown = document.querySelector("main").innerHTML;

async function refresh() {
  const reply = await fetch("/owner", { signal: AbortSignal.timeout(15000) });
  if (reply.status === 401 || reply.status === 403) return "This link is no longer valid. `crewlabel serve` prints a new one.";
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  if (fresh.innerHTML !== shown) {
    shown = fresh.innerHTML;
    document.querySelector("main").replaceWith(fresh);
  }
  return "";
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, 2000));
  if (!document.hidden) {
    notice.textContent = await refresh().catch(() => "The server is not answering, so these figures may be old.");
  }
}
