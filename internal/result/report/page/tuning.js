// The report of kerf tune and kerf run.

function tuningView(section, table, choices, filter) {
  const won = section.problems.filter(p => p.winner != null), units = measures(table, won.map(p => p.winner));
  const searched = section.problems.length < table.rows.length;
  const listed = section.problems.filter(p => p.count > 1 && (p.winner != null || p.passed < p.count));
  const within = h('div.stack'), chosen = h('div'), name = h('code');
  const winners = searched && won.length > 0 && winnersGrid(table, won, choose);
  // Of more problems than a menu can hold, the table of winners chooses.
  const picker = listed.length <= 1000 && menu('Problem', listed.map(p => p.label), 0, i => choose(listed[i]));

  function choose(problem) {
    choices.set('problem', problem.label);
    show(problem);
  }

  function show(problem) {
    if (winners) {
      winners.mark(problem.winner);
      fill(chosen, problem.winner != null && pins(table, problem.winner));
    }
    if (!listed.includes(problem)) return;
    if (picker) picker.selectedIndex = listed.indexOf(problem);
    fill(name, problem.label);
    const ranked = rankedRows(table, problem);
    fill(within, energyPanel(table, problem), variantsPanel(table, problem, ranked), parametersPanel(table, problem, filter), ranked.length > 1 && h('div.pair',
      progressPanel(table, problem, section.cards > 1),
      measured('ranking', 'Every configuration', spreadOf(table, ranked), units, measure => rankingChart(table, problem, ranked, measure))));
  }
  // The longest problem has the most to gain.
  const longest = most(listed, p => table.value('time', p.winner) ?? 0) ?? section.problems[0];
  show(section.problems.find(p => p.label && p.label === choices.get('problem')) ?? longest);

  const lost = section.problems.filter(p => !p.passed);
  return [
    tuningTiles(section, table, won, units[0]),
    lost.length > 0 && searched && h('p.callout.bad', 'No configuration passed', lost[0].label && [' for ', lost.slice(0, 8).map(p => p.label).join('; ')],
      lost.length > 8 && ` and ${count(lost.length - 8)} more`, '.'),
    section.kind === 'tune' && coverageCallout(section),
    winners && panel('winners', table.has('energy') ? 'Fastest' : won.length > 1 ? 'Winners' : 'Winner',
      `The fastest configuration that was tried and passed${won.length > 1 ? ', for each problem' : ''}. Ties are those that cannot be told from it.`, null, winners.element, chosen),
    won.length > 1 && measured('throughput', units.length > 1 ? 'Throughput against size' : 'Time against size',
      units.length === 1 && 'A [work] table in the spec would give rates, and their share of the peak.', units, measure => sizeChart(table, won, measure, choose)),
    section.problems.length > 1 && listed.length > 0 && h('div.scope', h('h2', 'Within one problem'), picker || name),
    within,
  ];
}

const isPartial = problem => problem.space < 0 || problem.space > problem.count;

// coverageOf says how much of some problems' spaces was tried.
function coverageOf(problems) {
  const sum = key => problems.reduce((total, p) => total + p[key], 0), tried = sum('count'), all = sum('space');
  if (problems.some(p => p.space < 0)) return `Tried ${plural(tried, 'configuration')} of too many to list.`;
  if (problems.some(p => !p.space)) return `Tried ${plural(tried, 'configuration')}; the results do not say of how many.`;
  return tried === all ? `Tried all ${plural(all, 'configuration')}.` : `Tried ${count(tried)} of ${plural(all, 'configuration')} (${rough(100 * tried / all, 3)}%).`;
}

function coverageCallout({problems}) {
  return problems.some(isPartial) && h('p.callout.coverage', coverageOf(problems), ' A better one may be among the rest.');
}

// gain is how many times faster the winner is than the median configuration.
const gain = (table, problem) => median(new Float64Array(rowsOf(problem).map(row => table.value('slower', row)).filter(Boolean)).sort());

const isNear = (table, row) => table.value('time', row) === 0 || (table.value('slower', row) ?? Infinity) <= 1.05;

function spreadOf(table, ranked) {
  const near = ranked.filter(row => isNear(table, row)).length;
  return `${count(near)} of ${count(ranked.length)} ${near === 1 ? 'is' : 'are'} within 5% of the best time.`;
}

// measured is a panel whose chart can be had in several units.
function measured(id, title, caption, units, draw) {
  const body = h('div', draw(units[0]));
  return panel(id, title, caption, toggle('Unit', units.map(m => m.unit), 0, i => fill(body, draw(units[i]))), body);
}

function tuningTiles(section, table, won, measure) {
  const several = section.problems.length > 1, searched = section.problems.length < table.rows.length;
  const at = problem => several && problem.label && h('div', 'at ' + problem.label);
  const tried = passedTile(section, table, searched ? 'Trials' : 'Results');
  const decided = won.length < section.problems.length ? `${count(won.length)} with a winner` : 'each has a winner';
  const problems = several && searched && ['Problems', count(section.problems.length), '', won.length > 0 && decided];
  if (!won.length) return tiles(problems, tried);

  // A rate with a share outranks one that the cache flatters.
  const top = most(won, p => table.value(measure.share, p.winner) ?? -1 / table.value(measure.key, p.winner)), row = top.winner;
  const gains = won.filter(p => p.passed > 2).map(problem => ({problem, gain: gain(table, problem)})).filter(g => g.gain);
  const widest = most(gains, g => g.gain), spread = table.text('spread', row);
  const rate = several && table.value(measure.share, row) ? 'Nearest the peak' : 'Throughput';
  return tiles(
    !several && [searched ? 'Best time' : 'Time', table.text('time', row), 'µs', spread && `±${spread} over ${plural(table.value('samples', row), 'sample')}`],
    measure !== TIME && table.value(measure.key, row) && [rate, table.text(measure.key, row), measure.unit, [standingOf(table, row, measure, top), at(top)]],
    widest && [several ? 'Largest gain' : 'Gain', times(widest.gain), '', ['over the median configuration', at(widest.problem)]],
    problems, tried);
}

function winnersGrid(table, won, show) {
  const byRow = new Map(won.map(p => [p.winner, p])), rows = [...byRow.keys()];
  const extra = (name, of) => countColumn(table, name, rows, row => of(byRow.get(row)));
  const unchecked = rows.some(row => table.text('status', row) !== 'ok');
  const columns = [...table.withRole('problem'), ...table.pick(unchecked && 'status', 'time', 'spread', 'gbps',
    table.has('bandwidth_share') ? 'bandwidth_share' : 'l2', 'gflops', 'flops_share'),
    ...table.varying(table.rows, 'param'), extra('ties', p => p.ties), extra('tried', p => p.count)];
  return new Grid('Winners', columns, 12, row => show(byRow.get(row))).show(rows);
}

// variantsPanel gives each variant a row: its fastest configuration, or else how it fared.
function variantsPanel(table, problem, ranked) {
  const passed = row => !table.value('cause', row), all = rowsOf(problem);
  const groups = Map.groupBy(new Set([...ranked, ...all.filter(passed), ...all]), row => table.value('variant_name', row));
  if (groups.size < 2) return null;
  const byFirst = new Map([...groups.values()].map(rows => [rows[0], rows])), rows = [...byFirst.keys()];
  const tally = (name, of) => countColumn(table, name, rows, row => of(byFirst.get(row)));
  const [variant, ...params] = table.withRole('param').filter(c => rows.some(row => c.data[row] != null));
  const columns = [variant, ...table.pick('status', 'time', 'spread', 'slower', 'gbps', 'gflops'),
    tally('passed', own => own.filter(passed).length), tally('tried', own => own.length), ...ranked.length ? params : []];
  const chosen = h('div'), grid = new Grid('Variants', columns, 12, row => fill(chosen, pins(table, row))).show(rows);
  return panel('variants', 'Variants', ranked.length > 0 && 'The fastest configuration of each variant.', null, grid.element, chosen);
}

// countColumn is a column that only these rows have.
function countColumn(table, name, rows, of) {
  const data = table.rows.map(() => null);
  for (const row of rows) data[row] = of(row);
  return {name, data, role: 'main', format: 'count', numeric: true, text: row => count(data[row])};
}

function progressPanel(table, problem, shared) {
  const trials = rowsOf(problem).map((row, i) => ({x: i + 1, y: table.value('rank', row) && table.value('time', row), row}));
  const records = [];
  for (const trial of trials) if (trial.y && !(trial.y >= records.at(-1)?.y)) records.push(trial);
  const failed = trials.filter(t => table.value('cause', t.row)).map(({x, row}) => ({x, row}));
  const last = records.at(-1), since = trials.length - last?.x;
  const near = records.find(t => isNear(table, t.row)), tip = t => ['Trial ' + count(t.x), ...rowTip(table, t.row, problem)];
  return panel('progress', 'Progress of the search',
    [coverageOf([problem]), near && ` Within 5% of the best at trial ${count(near.x)} of ${count(trials.length)}.`,
      last && ` The best last improved at trial ${count(last.x)}, ${since ? plural(since, 'trial') + ' before the end' : 'the last one'}.`, shared && " Several cards shared the work: this is the file's order."], null,
    chart({label: 'Time of each trial, in the order tried', height: 280, x: {title: 'trial', whole: true, margin: 0.03}, y: measureAxis(TIME), layers: [
      {type: 'cloud', points: trials, tip}, {type: 'rug', points: failed, tip},
      {type: 'steps', class: 'accent', points: [...records, {x: trials.length, y: last?.y}]},
      {type: 'dots', class: 'accent', points: records, tip}]}),
    legend(['accent', 'the best so far'], ['faint', 'a trial'], failed.length > 0 && ['rug', 'a failure']));
}
