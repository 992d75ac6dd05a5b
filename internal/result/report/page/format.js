// Numbers as people read them, spelt as kerf's text spells them.

const grouped = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const count = n => grouped.format(n);
const plural = (n, noun, many = noun + 's') => `${count(n)} ${n === 1 ? noun : many}`;
const figure = x => x >= 999.95 || x === 0 ? count(x) : x.toPrecision(4);
const rough = (x, digits = 2) => x >= 1000 && x < 1e9 ? count(+x.toPrecision(digits)) : x && x < 1e-3 ? x.toExponential(digits - 1).replace(/\.?0+e/, 'e') : String(+x.toPrecision(digits));
const percent = x => (100 * x).toFixed(1) + '%';
const wholePercent = x => Math.round(100 * x) + '%';
const times = x => (x < 100 ? x.toPrecision(3) : count(x)) + '×';
const ratio = x => x < 2 ? '+' + percent(x - 1) : times(x);

function scaled(x, base, units) {
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log(x) / Math.log(base) + 1e-9)));
  return [x / base ** power, units[power]];
}

function bytes(n) {
  const [size, unit] = scaled(n, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
  return `${+size.toFixed(1)} ${unit}`;
}

// brief is for an axis: 64Ki where that is exact, and otherwise 20M.
function brief(x) {
  if (x < 10000 || x < 1e6 && x % 1000 === 0) return rough(x, 4);
  const [size, unit] = Number.isInteger(Math.log2(x)) ? scaled(x, 1024, ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi']) : scaled(x, 1000, ['', 'k', 'M', 'G', 'T', 'P']);
  return rough(size, 3) + unit;
}

const formats = {figure, count, bytes, percent, ratio, rough, share: percent};

const median = sorted => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;

function range(first, length) {
  const all = [];
  for (let i = 0; i < length; i++) all.push(first + i);
  return all;
}

// most returns the item with the highest score. Spreading 100,000 numbers into Math.max overflows the stack.
function most(items, score) {
  let best = items[0], top = -Infinity;
  for (const item of items) {
    const points = score(item);
    if (points > top) [best, top] = [item, points];
  }
  return best;
}
