"use strict";

const SIGNIFICANCE_ALPHA = 0.05;

// As `format_percent` in number_format.py.
function formatPercent(fraction) {
  const digits = Math.abs(fraction) < 0.0995 ? 1 : 0;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return fraction.toLocaleString("en", { style: "percent", signDisplay: "negative", ...options });
}

// `pairs` holds each pair once, as log ratios. Swapping the models negates them.
function getGap(pairs, modelIndex, otherIndex) {
  const sign = modelIndex > otherIndex ? 1 : -1;
  const pair = sign > 0 ? pairs[modelIndex][otherIndex] : pairs[otherIndex][modelIndex];
  const toGap = (logRatio) => (logRatio === null ? null : Math.expm1(sign * logRatio));
  const [gap, ...limits] = pair.slice(0, 3).map(toGap);
  return { gap, limits, pValue: pair[3] };
}

function describeGap({ gap, limits, pValue }, model, otherModel, errorLabel) {
  if (gap === null) return "there is no gap, since a model has no score or an error of 0.";
  if (gap === 0) return `${model} has the same error (${errorLabel}) as ${otherModel}.`;
  const [sign, direction] = gap > 0 ? [1, "more"] : [-1, "less"];
  const amount = `${formatPercent(sign * gap)} ${direction} error (${errorLabel})`;
  const statement = `${model} has ${amount} than ${otherModel}`;
  if (limits.includes(null)) {
    return `${statement}. There is no interval: that needs enough test windows and no failed fit.`;
  }
  const [low, high] = limits.map((limit) => sign * limit).sort((left, right) => left - right);
  const interval = `${formatPercent(low)} to ${formatPercent(high)}`;
  const pText = pValue < 0.001 ? "p < 0.001" : `p = ${pValue.toPrecision(2)}`;
  const verdict = pValue < SIGNIFICANCE_ALPHA ? "significant" : "not significant";
  return `${statement}, with a 95% interval of ${interval}. That is ${verdict} (${pText}).`;
}

function updateComparison(picker, tasks) {
  const [model, otherModel] = [...picker.querySelectorAll("select")].map(
    (select) => select.selectedOptions[0],
  );
  const isSameModel = model.value === otherModel.value;
  picker.querySelectorAll("li").forEach((item, index) => {
    const { title, error_label: errorLabel, pairs } = tasks[index];
    item.hidden = isSameModel && index > 0;
    if (isSameModel) {
      item.textContent = "Choose two different models.";
      return;
    }
    const gap = getGap(pairs, Number(model.value), Number(otherModel.value));
    item.textContent = `${title}, ${describeGap(gap, model.text, otherModel.text, errorLabel)}`;
  });
}

for (const picker of document.querySelectorAll(".comparison")) {
  const tasks = JSON.parse(picker.querySelector("script").textContent);
  picker.addEventListener("change", () => updateComparison(picker, tasks));
  updateComparison(picker, tasks);
}
