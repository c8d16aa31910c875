"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const data = JSON.parse(document.getElementById("data").textContent);
const search = document.getElementById("search");
const box = search.querySelector("input");
const operators = all("#operators tbody");
const linked = () => operators.find((body) => `#${body.id}` === location.hash);
const folded = (text) => text.toLowerCase().replace(/^\s*test_|[\s_]/g, "");

function addTest(body, name, digits) {
  const row = body.insertRow();
  row.className = "test";
  const head = row.appendChild(document.createElement("th"));
  Object.assign(head, { scope: "row", className: "name", textContent: name });
  data.widths.forEach(() => { row.insertCell().className = "since"; });
  let start = 0;
  for (const width of data.widths) {
    for (const alike of digits.slice(start, start += width).match(/(.)\1*/g)) {
      const result = data.results[alike[0]] ?? "";
      // One column has room for one letter.
      const textContent = alike.length > 2 ? result : result.slice(0, alike.length * 2 - 1);
      const cell = { colSpan: alike.length, className: result, title: result, textContent };
      Object.assign(row.insertCell(), cell);
    }
  }
}

function showTests(body, isShown) {
  const tests = isShown ? Object.entries(data.tests[body.id]) : [];
  while (body.rows.length > 1) body.deleteRow(-1);
  for (const [name, digits] of tests) addTest(body, name, digits);
}

function applySearch() {
  const wanted = folded(box.value);
  const has = (names) => names.some((name) => folded(name).includes(wanted));
  // A test's name counts only where no operator's does, or "mul" would find half of the table.
  const byOperator = has(Object.keys(data.tests));
  const matches = (op, tests) => has(byOperator ? [op] : tests);
  for (const body of operators) body.hidden = !matches(body.id, Object.keys(data.tests[body.id]));
  for (const found of all(".regression")) {
    found.hidden = !matches(found.dataset.op, found.dataset.tests.split(" "));
  }
  const shown = operators.filter((body) => !body.hidden);
  const hasRegressions = all(".regression").some((found) => !found.hidden);
  for (const part of all("#the-chart, #the-regressions > :is(h2, p)")) part.hidden = Boolean(wanted);
  document.getElementById("overview").hidden = Boolean(wanted) && !hasRegressions;
  search.querySelector("output").textContent = `${shown.length} of ${operators.length} operators`;
  const opened = shown.length === 1 ? shown[0] : linked();
  for (const body of operators) showTests(body, body === opened);
}

function followLink() {
  const target = linked();
  if (target?.hidden) box.value = "";
  applySearch();
  target?.scrollIntoView();
}

search.addEventListener("submit", (event) => {
  event.preventDefault();
  const shown = operators.filter((body) => !body.hidden);
  const best = shown.find((body) => folded(body.id) === folded(box.value)) ?? shown[0];
  if (best) location.hash = best.id;
});
box.addEventListener("input", applySearch);
addEventListener("hashchange", followLink);
search.hidden = false;
followLink();
