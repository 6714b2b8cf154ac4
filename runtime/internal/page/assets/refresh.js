// Keeps the page current in place, and says so at the top and in the tab when it cannot.

const period = 1000 * document.body.dataset.refresh;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Whether a stack is open, and what the search box holds, is up to the reader.
const readersOwn = (name, node) => name == "open" || (name == "value" && node.type == "search");

async function refresh() {
  const response = await fetch(location.pathname + location.search, { signal: AbortSignal.timeout(30000) });
  if (!response.ok) throw new Error(`status ${response.status}`);
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!next.getElementById("verdict")) throw new Error("another page answered");
  document.title = next.title;
  Idiomorph.morph(document.getElementById("page"), next.getElementById("page"), {
    callbacks: { beforeAttributeUpdated: (name, node) => !readersOwn(name, node) },
  });
}

// The last evidence stays on screen, but its verdict must not pass for the present one.
function markStale(cause) {
  const header = document.getElementById("verdict");
  const { health, time, program } = header.dataset;
  header.className = "stale";
  header.querySelector("h1").textContent = "stale";
  header.querySelector("p").textContent = `not current: ${cause}. Below is the program as of ${time}, when the verdict was “${health}”`;
  document.title = `stale · ${program} · lockgraph`;
}

// A tab in the background goes on too, since its title is what the reader sees of it.
for (let next = pause(period); ; ) {
  await next;
  next = pause(period);
  // A late answer is still waited for: a large program may need longer than a period.
  const late = setTimeout(markStale, 0.8 * period, "no answer in time");
  await refresh().catch((error) => markStale(error instanceof TypeError || error.name == "TimeoutError" ? "no answer" : error.message));
  clearTimeout(late);
}
