"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filters = document.getElementById("filters");
const dialog = document.querySelector("dialog");
const CELL = "td a:not(.filtered)";
let opener = null;
let lastFollowed = null;  // a cell has a link in the folded table and in the whole one

function applyFilters() {
  const wanted = Object.fromEntries(new FormData(filters));
  const casesShown = new Set();
  for (const grid of all(".grid")) {
    const heads = all("thead th", grid);
    const inPackage = heads.map(
      (head) => !wanted.package || head.dataset.packages.split(" ").includes(wanted.package));
    const inCase = !wanted.case || grid.dataset.case === wanted.case;
    for (const row of all("tbody tr", grid)) {
      all("td", row).forEach((cell, column) => {
        const link = cell.firstElementChild;
        const inVerdict = !wanted.verdict || link?.classList.contains(wanted.verdict);
        link?.classList.toggle("filtered", !(inCase && inPackage[column] && inVerdict));
      });
      row.hidden = !row.querySelector(CELL);
    }
    grid.hidden = !grid.querySelector(CELL);
    if (!grid.hidden) casesShown.add(grid.dataset.case);
    const used = new Set(all(CELL, grid).map((link) => link.parentElement.cellIndex));
    for (const cell of all("tr > :not(:first-child)", grid)) cell.hidden = !used.has(cell.cellIndex);
    // One tab stop a grid; the arrow keys do the rest.
    all(CELL, grid).forEach((link, number) => { link.tabIndex = number ? -1 : 0; });
  }
  const filtering = Object.values(wanted).some(Boolean);
  for (const answer of all("article")) {
    answer.hidden = filtering && !casesShown.has(answer.dataset.case);
  }
  const cells = new Set(all(CELL).map((link) => link.hash));
  filters.querySelector("output").textContent = `${cells.size} cells`;
}

function showCell() {
  const cell = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!cell?.matches(".cell")) return dialog.close();
  const copy = cell.cloneNode(true);
  copy.removeAttribute("id");
  dialog.lastElementChild.replaceChildren(copy);
  const links = all("td a").filter((link) => link.getAttribute("href") === `#${cell.id}`);
  opener = links.includes(lastFollowed) ? lastFollowed : links[0];
  if (!dialog.open) dialog.showModal();
  const log = copy.querySelector(".log"), mark = copy.querySelector("mark");
  if (log) log.scrollTop = mark ? mark.offsetTop - log.offsetTop - log.clientHeight / 2 : log.scrollHeight;
}

function moveInGrid(event) {
  const link = event.target.closest?.("td a");
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!link || !step || event.altKey) return;
  const sideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
  const links = all(CELL, link.closest(sideways ? "tr" : "tbody"));
  const rows = [...new Set(links.map((each) => each.closest("tr")))];
  const nextRow = rows[rows.indexOf(link.closest("tr")) + step];
  const distance = (each) => Math.abs(each.parentElement.cellIndex - link.parentElement.cellIndex);
  const next = sideways
    ? links[links.indexOf(link) + step]
    : nextRow && all(CELL, nextRow).sort((a, b) => distance(a) - distance(b))[0];
  event.preventDefault();
  if (!next) return;
  link.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  if (document.querySelector(".cell:target")) history.pushState(null, "", location.href.split("#")[0]);
  opener?.focus();
});
dialog.addEventListener("click", (event) => { if (event.target === dialog) dialog.close(); });
filters.addEventListener("change", applyFilters);
addEventListener("click", (event) => { lastFollowed = event.target.closest("td a") ?? lastFollowed; });
addEventListener("hashchange", showCell);
addEventListener("keydown", moveInGrid);
document.documentElement.classList.add("scripted");
filters.hidden = false;
applyFilters();
showCell();
