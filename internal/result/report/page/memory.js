// The report of kerf memory.

// The parts of a run, in the order that they begin.
const STEPS = [['cpu_access', 'CPU access'], ['copy_in', 'copy in'], ['launch', 'launch call'], ['copy_out', 'copy out'], ['wait', 'final wait']];

function memoryView(section, table, choices) {
  const {advice, phases} = section.moved;
  const sizeOf = problem => table.value('size', most(rowsOf(problem), row => table.value('size', row) ?? 0));
  const problems = section.problems.map(p => ({...p, size: sizeOf(p)})).sort((a, b) => a.size - b.size);
  for (const p of problems) p.title = [p.size && bytes(p.size), p.label].filter(Boolean).join(', ');

  // A file that was written to again may hold a strategy under several configurations, each of which is a series.
  const params = table.withRole('param').filter(c => problems.some(p => rowsOf(p).some(row => c.data[row] !== c.data[p.first])));
  const series = section.moved.strategies.flatMap((strategy, i) => {
    const rows = table.rows.filter(row => table.text('strategy', row) === strategy.name);
    return [...Map.groupBy(rows, row => table.point(row, params))].map(([variant, rows]) => ({
      name: `${strategy.name} ${variant}`.trim(), meaning: strategy.meaning, colour: 'series' + i % 8,
      rowFor: problem => rows.find(row => row >= problem.first && row < problem.first + problem.count),
      timed: rows.some(row => table.value('overall', row) != null), offered: rows.some(row => table.text('status', row) !== 'unavailable')}));
  });
  const timed = series.filter(s => s.timed), won = problems.filter(p => p.winner != null);
  return [
    advice && h('p.callout.advice', advice),
    timed.length > 0 && won.length > 1 && curvesPanel(table, won, timed, phases),
    timed.length > 0 && won.length > 0 && phasesPanel(table, won, timed, choices),
    matrixPanel(table, problems, timed.length ? series.filter(s => s.offered) : series),
  ];
}

function curvesPanel(table, problems, series, phases) {
  const bySize = new Set(problems.map(p => p.size).filter(Boolean)).size === problems.length;
  const x = bySize ? {title: 'the largest buffer that travels', log: true, marks: problems.map(p => p.size), format: bytes} : {title: 'problem', names: problems.map(p => p.label)};
  const views = [{name: 'µs', y: measureAxis(TIME)}, {name: 'GB/s', suffix: '_gbps', y: {title: 'GB/s', zero: true}},
    {name: '× fastest', relative: true, y: {title: 'time, as a multiple of the fastest', log: true, format: x => brief(x) + '×'}}];
  const body = h('div'), caution = h('span'), hidden = new Set();
  let phase = phases[0], view = views[0];

  function draw() {
    const shown = series.filter(s => !hidden.has(s)), value = (s, p) => table.value(phase.key + (view.suffix ?? ''), s.rowFor(p));
    const fastest = p => Math.min(...shown.map(s => value(s, p) || Infinity));
    const layers = shown.flatMap(s => {
      const points = problems.map((p, i) => ({x: bySize ? p.size : i, y: view.relative ? value(s, p) / fastest(p) : value(s, p), problem: p}));
      const tip = ({problem}) => {
        const row = s.rowFor(problem), rate = table.text(phase.key + '_gbps', row);
        return [s.name, problem.title, `${phase.title}: ${table.text(phase.key, row)} µs${rate && `, ${rate} GB/s`}`];
      };
      return [bySize && {type: 'line', class: s.colour, points}, {type: 'dots', class: s.colour, points, tip}];
    });
    fill(body, chart({label: `${phase.title} against size`, height: 360, x, y: view.y, layers}));
    fill(caution, !phase.whole && ' An asynchronous call may return before its work is done, so its time does not compare across strategies, and it has no rate.');
  }
  draw();
  const switches = series.map(s => h('li', h('button', {type: 'button', 'aria-pressed': true, onclick({currentTarget}) {
    if (!hidden.delete(s)) hidden.add(s);
    currentTarget.setAttribute('aria-pressed', !hidden.has(s));
    draw();
  }}, h('i', {class: s.colour}), h('b', s.name), s.meaning)));
  return panel('curves', 'Strategies against size', ['The median of the runs.', caution],
    [menu('Phase', phases.map(p => p.title), 0, i => draw(phase = phases[i])), toggle('Unit', views.map(v => v.name), 0, i => draw(view = views[i]))],
    body, h('ul.legend.switches', switches));
}

function phasesPanel(table, problems, series, choices) {
  const body = h('div.phases');
  function draw(i) {
    const runs = series.map(s => ({s, row: s.rowFor(problems[i])})).filter(({row}) => table.value('overall', row) != null);
    const total = ({row}) => STEPS.reduce((sum, [key]) => sum + table.value(key, row), 0), longest = runs.length && total(most(runs, total));
    fill(body, runs.map(({s, row}) => [h('code', s.name),
      h('div.stacked', STEPS.map(([key, name], step) => {
        const time = table.value(key, row), said = `${name}: ${table.text(key, row)} µs`;
        return time > 0 && h('span', {class: 'step' + step, '--share': time / longest, title: said, role: 'img', 'aria-label': said}, time / longest > 0.07 && h('span', rough(time, 3)));
      })),
      h('span.number', {'data-standing': table.text('standing', row)}, table.text('overall', row) + ' µs')]));
  }
  const first = problems.indexOf(problems.find(p => p.title === choices.get('problem')) ?? problems.at(-1));
  const choose = i => {
    choices.set('problem', problems[i].title);
    draw(i);
  };
  draw(first);
  return panel('phases', 'Where the time goes', "Each phase's median in µs, and at the right the overall one. Medians need not add up.",
    menu('Size', problems.map(p => p.title), first, choose) || h('code', problems[0].title),
    body, legend(...STEPS.map(([, name], step) => ['square step' + step, name])));
}

function matrixPanel(table, problems, series) {
  const entry = row => row == null ? '' : table.value('rank', row) == null ? statusBadge(table.text('status', row))
    : h('span.standing', {'data-standing': table.text('standing', row) || 'slower', title: '±' + table.text('spread', row)}, table.text('time', row));
  const timed = table.has('rank');
  return panel('strategies', timed ? 'Overall time, µs' : 'Strategies',
    timed ? ['Marked: ', h('span.standing', {'data-standing': 'best'}, 'the fastest'), ' and ', h('span.standing', {'data-standing': 'tie'}, 'what cannot be told from it')] : 'How each way of moving the data fared.', null,
    h('div.sideways', {tabindex: 0, role: 'group', 'aria-label': 'Strategies by size'}, h('table.matrix',
      h('thead', h('tr', h('th', 'size'), series.map(s => h('th.number', {scope: 'col', title: s.meaning}, s.name)))),
      h('tbody', problems.map(p => h('tr', h('th', {scope: 'row'}, p.title), series.map(s => h('td.number', entry(s.rowFor(p))))))))),
    unavailableNotes(table));
}

// unavailableNotes says once, for each reason, which strategies could not run.
function unavailableNotes(table) {
  const rows = table.rows.filter(row => table.text('status', row) === 'unavailable');
  return [...Map.groupBy(rows, row => table.text('message', row))].map(([reason, own]) =>
    h('p.caption.unavailable', `Not available: ${[...new Set(own.map(row => table.text('strategy', row)))].join(', ')}`, reason && ` (${reason})`, '.'));
}
