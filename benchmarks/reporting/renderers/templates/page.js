"use strict";

function compareCells(left, right, sign) {
  const [leftValue, rightValue] = [left.dataset.value, right.dataset.value];
  if (leftValue === undefined) {
    return sign * left.textContent.localeCompare(right.textContent, "en", { numeric: true });
  }
  // Missing values sort last in both directions.
  if (leftValue === "") return rightValue === "" ? 0 : 1;
  if (rightValue === "") return -1;
  return sign * (leftValue - rightValue);
}

function sortTable(header) {
  const reversedOrder = { ascending: "descending", descending: "ascending" };
  const order = reversedOrder[header.ariaSort] ?? header.dataset.initialOrder ?? "ascending";
  for (const cell of header.parentNode.cells) cell.ariaSort = null;
  header.ariaSort = order;
  const body = header.closest("table").tBodies[0];
  const getCell = (row) => row.cells[header.cellIndex];
  const sign = order === "ascending" ? 1 : -1;
  const compareRows = (left, right) => compareCells(getCell(left), getCell(right), sign);
  body.append(...[...body.rows].sort(compareRows));
}

// Show the layer `modelIndex` in every figure of `section` that has it.
function selectModel(section, modelIndex) {
  for (const select of section.querySelectorAll("figure select")) {
    if (![...select.options].some((option) => option.value === modelIndex)) continue;
    select.value = modelIndex;
    for (const layer of select.closest("figure").querySelectorAll("[data-layer]")) {
      layer.setAttribute("display", layer.dataset.layer === modelIndex ? "inline" : "none");
    }
  }
}

// A table that needs no horizontal scrolling scrolls with the page, its header below the menu.
const tableObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const container = target.closest(".table-container");
    const fits = container.querySelector("table").offsetWidth <= container.offsetWidth;
    requestAnimationFrame(() => container.classList.toggle("fits", fits));
  }
});

for (const element of document.querySelectorAll(".table-container, table")) {
  tableObserver.observe(element);
}
for (const header of document.querySelectorAll("th")) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  header.append(button);
  header.addEventListener("click", () => sortTable(header));
}
for (const select of document.querySelectorAll("figure select")) {
  select.addEventListener("change", () => selectModel(select.closest("section"), select.value));
}
