// What each parameter contributes: how fast a problem can still be with that parameter held at each value.

const SHOWN_VALUES = 15; // of more, the fastest come first

function effects(table, problem, column) {
  const groups = new Map(), [causes, ratios] = ['cause', 'slower'].map(key => table.pick(key)[0]?.data);
  for (let row = problem.first; row < problem.first + problem.count; row++) {
    const code = column.data[row];
    if (code == null) continue;
    if (!groups.has(code)) groups.set(code, {code, tried: 0, failed: 0, ratios: []});
    const group = groups.get(code);
    group.tried++;
    if (causes?.[row]) group.failed++;
    else if (ratios?.[row]) group.ratios.push(ratios[row]);
  }
  const values = [...groups.values()].sort((a, b) => a.code - b.code);
  for (const value of values) {
    const rising = new Float64Array(value.ratios).sort();
    Object.assign(value, {best: rising[0], typical: median(rising), wins: value.code === column.data[problem.winner]});
  }
  // A parameter that the winning variant lacks costs only what it adds to its own variant's best.
  const bests = values.map(value => value.best).filter(Boolean), least = most(bests, best => -best) ?? 1;
  const medians = values.map(value => value.typical).filter(Boolean);
  const medianCost = (most(medians, x => x) ?? 1) / (most(medians, x => -x) ?? 1);
  return {column, values, cost: (most(bests, best => best) ?? 1) / least, medianCost, failed: most(values, value => value.failed).failed};
}

// costOf speaks of the median too: a value that can match the winner may still be slow in most configurations.
function costOf({cost, medianCost, failed}) {
  if (cost >= 1.005 || medianCost >= 1.005) return `${ratio(cost)} at best, ${ratio(medianCost)} at the median`;
  return 'no cost at best or at the median' + (failed ? ', where it passes' : '');
}

function parametersPanel(table, problem, filter) {
  const timed = problem.winner != null && table.has('slower');
  const columns = table.withRole('param').filter(c => new Set(rowsOf(problem).map(row => c.data[row]).filter(code => code != null)).size > 1);
  if (!columns.length || !timed && problem.passed === problem.count) return null;
  const scope = table.varying(table.rows, 'problem').map(c => term(c, c.text(problem.first)));

  const line = (column, value) => {
    const label = column.labels[value.code], passed = value.tried - value.failed;
    const outcome = !timed ? `${count(passed)} of ${count(value.tried)}` : !passed ? 'all fail' : !value.best ? '' : value.wins ? 'best' : ratio(value.best);
    const title = `${column.name}=${label}: ${count(value.tried)} tried, ${count(value.failed)} failed` + (value.best ? `; their median is ${ratio(value.typical)}` : '');
    return h('button.value', {type: 'button', title, 'data-wins': value.wins || null, onclick: () => filter([...scope, term(column, label)].join(' '))},
      h('code', label),
      h('span.gauge', bar(timed ? 1 / value.best || 0 : passed / value.tried), value.best && h('i', {'--share': 1 / value.typical})),
      h('span', {class: passed ? null : 'bad'}, outcome));
  };
  const cards = columns.map(column => effects(table, problem, column)).sort((a, b) => b.cost * b.medianCost - a.cost * a.medianCost || b.failed - a.failed)
    .map(({column, values, ...costs}) => fewFirst(
      h('div.parameter', h('h3', h('code', column.name), timed && h('span.quiet', costOf(costs)))),
      values.length > SHOWN_VALUES + 1 ? values.toSorted((a, b) => (a.best ?? 1e9) - (b.best ?? 1e9)) : values, SHOWN_VALUES, value => line(column, value)));

  return panel('parameters', timed ? 'What each parameter contributes' : 'Where the failures are',
    timed ? "A bar is the speed of the fastest configuration tried with that value, and its notch the median one's. The figure is the time lost to the winner. A heading sets the worst value against the best, by their fastest and by their median. Costliest first."
      : 'A bar is the share of the configurations with that value that passed.',
    null, h('div.parameters', cards));
}
