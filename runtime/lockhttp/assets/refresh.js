// Replaces the page in place, so that open stacks stay open, and so that the
// last evidence stays on screen if the program dies.

const period = 1000 * document.body.dataset.refresh;

// A stack is known by its section and its text, without the times that tick.
const key = (details) => details.closest("section, main").id + details.lastElementChild.textContent;

async function refresh() {
  const response = await fetch(location.pathname + location.search, { signal: AbortSignal.timeout(30000) });
  if (!response.ok) throw new Error(`status ${response.status}`);
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  const open = new Set([...document.querySelectorAll("details[open]")].map(key));
  for (const details of next.querySelectorAll("details")) details.open = open.has(key(details));
  const [shown, fresh] = [document, next].map((page) => page.getElementById("picture"));
  const same = shown?.naturalWidth && shown.getAttribute("src") === fresh?.getAttribute("src");
  if (same) fresh.removeAttribute("src");
  document.title = next.title;
  document.body.replaceChildren(...next.body.children);
  if (same) fresh.replaceWith(shown);
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, period));
  // A hidden tab costs the program nothing, and a selection is not disturbed.
  if (document.hidden || !getSelection().isCollapsed) continue;
  await refresh().catch((error) => {
    document.getElementById("stale").textContent = `· not current: ${error.message}`;
  });
}
