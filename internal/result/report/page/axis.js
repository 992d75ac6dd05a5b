// Where values fall along a chart's side, and which get a tick.

// axis fits values between two pixels. Its options: log, zero (start there), whole (no fractions),
// marks (the values to tick), names (of the categories 0, 1, ...), and format.
function axis(options, values, from, to, spacing) {
  const {log, zero, names} = options;
  const forward = log ? Math.log10 : x => x, room = Math.max(2, Math.floor(Math.abs(to - from) / spacing));
  let low = zero ? 0 : forward(most(values, x => -x) ?? 1), high = forward(most(values, x => x) ?? 1);
  const margin = names ? 0.5 : (high - low) * (options.margin ?? 0.06) || (log ? 0.3 : 1);
  high += margin;
  if (!zero) low -= margin;
  const place = x => from + (forward(x) - low) / (high - low) * (to - from);

  let ticks = names ? range(0, names.length) : options.marks;
  if (ticks) ticks = apart(ticks, place, spacing * 0.7);
  else if (log && high - low > 0.6) ticks = decades(low, high, room);
  else ticks = log ? steps(10 ** low, 10 ** high, room) : steps(low, high, room, options.whole);
  const letters = Math.max(8, Math.floor(Math.abs(to - from) / ticks.length / 7));
  const spell = names ? i => names[i].length > letters ? names[i].slice(0, letters - 1) + '…' : names[i] : options.format ?? brief;
  return {place, ticks: ticks.map(x => ({at: place(x), text: spell(x)}))};
}

function steps(low, high, room, whole) {
  const least = Math.max((high - low) / room, whole ? 1 : 0), unit = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find(multiple => multiple * unit >= least) * unit;
  const first = Math.ceil(low / step);
  return range(first, Math.floor(high / step) - first + 1).map(i => i * step + 0);
}

function decades(low, high, room) {
  const multiples = high - low < 1.1 && room > 4 ? [1, 1.5, 2, 3, 5, 7] : [[1, 2, 5], [1, 3]].find(some => (high - low) * some.length <= room + 1) ?? [1];
  const stride = Math.ceil((high - low) / room);
  return range(Math.floor(low), Math.ceil(high - low) + 1).filter(power => power % stride === 0)
    .flatMap(power => multiples.map(multiple => multiple * 10 ** power))
    .filter(x => Math.log10(x) >= low && Math.log10(x) <= high);
}

// apart drops the values whose labels would touch.
function apart(values, place, pixels) {
  let last = -Infinity;
  return values.toSorted((a, b) => a - b).filter(x => place(x) - last >= pixels && (last = place(x), true));
}
