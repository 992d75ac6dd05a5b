// Charts of speed: against the problem's size, and across one problem's configurations.

const RATES = [{key: 'gbps', unit: 'GB/s', share: 'bandwidth_share'}, {key: 'gflops', unit: 'GFLOP/s', share: 'flops_share'}];
const TIME = {key: 'time', unit: 'µs'};

// measures lists what a tuning can be plotted in, with the rate nearest its peak first.
function measures(table, winners) {
  const nearest = rate => winners.reduce((top, row) => Math.max(top, table.value(rate.share, row) ?? 0), 0);
  return [...RATES.filter(rate => table.has(rate.key)).sort((a, b) => nearest(b) - nearest(a)), TIME];
}

const measureAxis = measure => measure === TIME ? {title: 'time, µs', log: true} : {title: measure.unit, zero: true, margin: 0.1};
const peakLabel = (peak, measure) => `${peak.name} peak, ${figure(peak.value)} ${measure.unit}`;

// standingOf says how near its peak a row is, or why that is not known.
function standingOf(table, row, measure, problem) {
  const share = table.text(measure.share, row), peak = problem.peaks?.[measure.key];
  return share ? `${share} of the ${peak ? peak.name + ' ' : ''}peak` : measure.key === 'gbps' ? table.text('l2', row) : '';
}

function rowTip(table, row, problem) {
  const rates = RATES.filter(rate => table.value(rate.key, row))
    .map(rate => [`${table.text(rate.key, row)} ${rate.unit}`, standingOf(table, row, rate, problem)].filter(Boolean).join(', '));
  const time = table.text('time', row), status = table.text('status', row);
  return [[time && time + ' µs', status !== 'ok' && status, table.text('standing', row)].filter(Boolean).join(', '),
    ...rates, problem.label, table.point(row, table.withRole('param'))];
}

// sizeAxis places problems by the product of their numbers, with a series for each mix of their words.
// Where that cannot tell them apart they stand side by side.
function sizeAxis(table, problems) {
  const names = table.varying(table.rows, 'problem'), numbers = names.filter(c => c.numeric), words = names.filter(c => !c.numeric);
  const sizes = problems.map(p => numbers.reduce((product, c) => product * c.text(p.first), 1));
  const series = problems.map(p => table.point(p.first, words));
  if (numbers.length && sizes.every(size => size > 0) && new Set(sizes.map((size, i) => size + series[i])).size === sizes.length) {
    return {sizes, series, x: {title: numbers.map(c => c.name).join(' × '), log: true, marks: sizes.length <= 100 && sizes}};
  }
  return {sizes: range(0, problems.length), series: problems.map(() => ''),
    x: {title: names.map(c => c.name).join(', '), names: problems.map(p => names.map(c => c.text(p.first)).join(', '))}};
}

function sizeChart(table, problems, measure, choose) {
  const {sizes, series, x} = sizeAxis(table, problems), names = [...new Set(series)];
  const spot = (problem, x, row) => ({x, y: table.value(measure.key, row), row, problem});
  const best = problems.map((p, i) => ({...spot(p, sizes[i], p.winner), series: series[i]})).sort((a, b) => a.x - b.x);
  const others = problems.flatMap((p, i) => rowsOf(p).filter(row => table.value('rank', row) > 1).map(row => spot(p, sizes[i], row)));
  const tip = p => rowTip(table, p.row, p.problem), cached = p => measure.key === 'gbps' && table.value('l2', p.row) != null;
  const ceilings = ceilingsOver(best, measure), labels = new Set(ceilings.map(c => c.label));

  const colour = i => names.length > 1 ? 'series' + i % 8 : 'accent';
  const curves = names.flatMap((name, i) => {
    const points = best.filter(p => p.series === name);
    return [!x.names && {type: 'line', class: colour(i), points},
      {type: 'dots', class: colour(i) + ' hollow', points: points.filter(cached), tip},
      {type: 'dots', class: colour(i), points: points.filter(p => !cached(p)), tip}];
  });
  return [
    chart({label: `${measure.unit} against ${x.title}`, x, y: measureAxis(measure), choose: p => choose(p.problem),
      layers: [{type: 'cloud', points: others, tip}, ...ceilings, ...curves]}),
    legend(...names.slice(0, 16).map((name, i) => [colour(i), name || (others.length ? 'the winner' : 'the result')]),
      best.some(cached) && ['accent hollow', "served by L2, so DRAM's peak does not apply"],
      others.length > 0 && ['faint', 'other configurations'], ...[...labels].map(label => ['ceiling dashes', label])),
  ];
}

// ceilingsOver gives a rule for each run of sizes at which every winner has a share of a peak.
function ceilingsOver(winners, measure) {
  const rules = [];
  let running = new Map();
  for (const [x, here] of Map.groupBy(winners, p => p.x)) {
    const peaks = here.map(p => p.problem.peaks?.[measure.key]), earlier = running;
    running = new Map();
    for (const peak of peaks.every(Boolean) ? peaks : []) {
      if (running.has(peak.value)) continue;
      const rule = earlier.get(peak.value) ?? {type: 'rule', class: 'ceiling', points: [], label: peakLabel(peak, measure)};
      if (rule.points.push({x, y: peak.value}) === 1) rules.push(rule);
      running.set(peak.value, rule);
    }
  }
  return rules;
}

function rankingChart(table, problem, ranked, measure) {
  const points = ranked.map((row, i) => ({x: i + 1, y: table.value(measure.key, row), row}));
  const tip = p => rowTip(table, p.row, problem), peak = problem.peaks?.[measure.key];
  return [
    chart({label: 'Configurations, fastest first', height: 280, y: measureAxis(measure), x: {title: 'rank', whole: true, margin: 0.03}, layers: [
      peak && {type: 'rule', class: 'ceiling', points: [{y: peak.value}], label: peakLabel(peak, measure)},
      {type: 'cloud', class: 'strong', points, tip},
      {type: 'dots', class: 'accent', points: points.filter(p => ['best', 'tie'].includes(table.text('standing', p.row))), tip}]}),
    legend(['accent', problem.ties ? 'the winner and its ties' : 'the winner'], ['faint', 'the others']),
  ];
}
