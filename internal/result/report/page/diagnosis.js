// The report of kerf diagnose.

function diagnosisView(section, table, choices) {
  const {results = [], sources = [], headings} = section.diagnosed;
  if (!results.length) return tiles(passedTile(section, table, 'Results'));
  const telling = table.varying(table.rows, 'problem', 'param');
  const describe = row => table.point(row, telling), body = h('div.stack');
  const found = d => (d.launches ?? []).flatMap(l => l.findings ?? []).filter(f => !f.cleared);

  function show(i) {
    const d = results[i], launches = d.launches ?? [], longest = most(launches, l => l.time ?? 0);
    const worst = most(found(d), f => f.speedup ?? 0), time = table.text('time', d.row);
    fill(body,
      tiles(time && ['Time', time, 'µs', launches.length > 1 ? plural(launches.length, 'launch', 'launches') : table.text('spread', d.row) && '±' + table.text('spread', d.row)],
        longest?.bound && ['Bound by', longest.bound, '', [launches.length > 1 && 'the longest launch', nearness(longest)].filter(Boolean).join(': ')],
        ['Findings', count(found(d).length), '', worst && [kindOf(worst), worst.worth].filter(Boolean).join(', ')],
        ['Status', table.text('status', d.row), '', table.point(d.row, table.withRole('problem', 'param'))]),
      rooflinePanel(d, results, describe),
      launches.map(launch => launchPanel(launch, launches, sources, headings)));
  }
  const chosen = results.findIndex(d => describe(d.row) === choices.get('problem'));
  const first = chosen >= 0 ? chosen : Math.max(0, results.findIndex(d => found(d).length));
  const choose = i => {
    choices.set('problem', describe(results[i].row));
    show(i);
  };
  const names = results.map(d => `${describe(d.row)} (${plural(found(d).length, 'finding')})`);
  show(first);
  return [results.length > 1 && h('div.scope', h('h2', 'Result'), menu('Result', names, first, choose)), body];
}

const kindOf = finding => finding.kind.replaceAll('_', ' ');
const placeOf = ({file, line}) => line ? `${file}:${line}` : file;

function launchPanel(launch, all, sources, headings) {
  const findings = launch.findings ?? [], lines = launch.lines ?? [], boxes = new Map(findings.map(f => [f, findingBox(f)]));
  const meter = (share, text) => h('li', bar(share), text);
  const listings = new Map([...new Set([...findings, ...lines].map(item => item.file))].map(file =>
    [file, listing(file, sources.find(s => s.file === file)?.lines, lines, boxes, headings)]));
  const showLine = ({file, line}) => listings.get(file)?.querySelector(`[data-line="${line}"]`)?.focus();
  const jump = f => h('li', {class: f.cleared ? 'cleared' : null}, h('button.link', {type: 'button', onclick: () => boxes.get(f).focus()}, kindOf(f)),
    ' at ', h('code', placeOf(f)), f.cleared ? ', cleared' + (f.why_cleared ? ': ' + f.why_cleared : '') : f.worth && ', ' + f.worth);
  const none = launch.counted ? `No findings${launch.limit ? ': ' + launch.limit : ''}.` : 'This kernel has no PTX, so its lines were not counted.';
  const element = panel('launch' + (all.indexOf(launch) + 1), numbered(launch, all), launch.facts.filter(Boolean).map(fact => h('span.fact', fact)), null,
    h('ul.meters', launch.time && h('li', h('b', figure(launch.time) + ' µs'), launch.bound && 'bound by ' + launch.bound),
      launch.ceiling && meter(launch.ceiling_share ?? 0, nearness(launch)),
      launch.best_time_us && h('li', `its bytes and arithmetic allow ${rough(launch.best_time_us, 3)} µs`),
      meter(launch.occupancy, wholePercent(launch.occupancy) + ' occupancy')),
    launch.units && unitBars(launch.units, showLine),
    !findings.some(f => !f.cleared) && h('p.quiet', none),
    findings.length > 0 && h('ol.jumps', findings.map(jump)),
    [...listings.values()]);
  element.classList.add('launch');
  element.querySelector('h2').append(h('span.quiet', launch.shape));
  return element;
}

// unitBars takes the busiest unit first.
function unitBars(units, showLine) {
  const [busiest] = units, share = x => [bar(x), h('span.number', wholePercent(x))];
  const load = l => h('li', h('button.link', {type: 'button', title: placeOf(l), onclick: () => showLine(l)}, placeOf(l).split('/').at(-1)),
    share(l.share), h('code', {title: l.code}, l.code));
  return h('div.usage',
    h('div.units', h('h3', 'How busy each unit is'), h('ul', units.map(unit => h('li', h('span', unit.name), share(unit.busy))))),
    busiest.lines && h('div.loads', h('h3', 'Load on ' + busiest.name), h('ul', busiest.lines.map(load))));
}

function findingBox(f) {
  const labelled = (label, text) => text && h('p', h('b', label + ': '), text);
  return h('div.finding', {tabindex: -1, 'data-cleared': f.cleared || null},
    h('p', h('b', (f.cleared ? 'cleared: ' : '') + kindOf(f)), f.worth && ' ' + f.worth, f.also && '; ' + f.also), h('p', f.message),
    labelled('Experiment', f.outcome), labelled('Only an estimate', f.why_estimated), labelled('Cleared', f.why_cleared), !f.cleared && labelled('Fix', f.fix));
}

// listing shows a file with each line's counts and findings: all of it if its text is given, and otherwise the recorded lines.
function listing(file, text, allLines, boxes, headings) {
  const counted = new Map(allLines.filter(l => l.file === file).map(l => [l.line, l]));
  const findings = [...boxes.keys()].filter(f => f.file === file);
  const flagged = new Set([...boxes.keys()].filter(f => !f.cleared).flatMap(f => [f, ...f.other_lines ?? []]).filter(p => p.file === file).map(p => p.line));
  const code = new Map([...findings, ...counted.values()].map(item => [item.line, item.code])), recorded = new Set(code.keys());
  text?.forEach((line, i) => code.set(i + 1, line));
  const numbers = [...code.keys()].sort((a, b) => a - b);
  const used = range(0, headings.length).filter(i => [...counted.values()].some(l => l.cells[i]));
  const hasSASS = [...counted.values()].some(l => l.sass);
  const busiest = most(allLines, l => l.instructions)?.instructions;
  const wide = content => h('tr.wide', h('td', {colspan: used.length + hasSASS + 2}, content));

  function rowsOf(number) {
    const line = counted.get(number), sass = line?.sass && wide(h('pre.sass', line.sass.join('\n')));
    return [number > numbers[0] && !code.has(number - 1) && wide(h('span.gap', '⋮')),
      h('tr', {class: flagged.has(number) ? 'flagged' : line ? 'counted' : null, 'data-line': number, tabindex: line && -1},
        h('th', {scope: 'row', '--share': line?.instructions / busiest || 0}, number > 0 ? String(number) : ''),
        h('td.code', {colspan: line ? null : 1 + used.length + hasSASS}, number > 0 ? code.get(number) : h('span.quiet', 'not on any one line')),
        line && [used.map(i => countCell(line.cells[i])), hasSASS && h('td.number', sass && discloser(sass, count(line.sass.length)))]),
      findings.filter(f => f.line === number).map(f => wide(boxes.get(f))), sass].filter(Boolean).flat();
  }
  function fold(run) {
    const row = wide(h('button.link.fold', {type: 'button', onclick() {
      for (const number of run) row.before(...rowsOf(number));
      row.remove();
    }}, `⋮ lines ${count(run[0])} to ${count(run.at(-1))}`));
    return row;
  }
  const body = h('tbody', runsOf(numbers, recorded).map(run => run.folded ? fold(run.numbers) : run.numbers.map(rowsOf)));
  function toggleSASS() {
    const closed = body.querySelectorAll('[aria-expanded=false]');
    for (const button of closed.length ? closed : body.querySelectorAll('[aria-expanded]')) button.click();
  }
  return h('figure.listing',
    h('figcaption', h('code', file), h('span.quiet', !text && 'Only the recorded lines: the file was not found, or has changed. ',
      busiest > 0 && counted.size > 0 && "The bar by a line's number is its instructions.")),
    h('div.sideways', {tabindex: 0, role: 'group', 'aria-label': file},
      h('table', h('thead', h('tr', h('th', 'line'), h('th.code', 'source'), used.map(i => countHeading(headings[i])),
        hasSASS && h('th.number', h('button.link', {type: 'button', title: 'Show or hide all the machine code', onclick: toggleSASS}, 'SASS')))), body)));
}

// runsOf splits line numbers into runs. A long run that is far from every recorded line is folded.
function runsOf(numbers, recorded) {
  const context = 2, shortestFold = 4, runs = [];
  for (const number of numbers) {
    const far = !range(number - context, 2 * context + 1).some(near => recorded.has(near));
    if (runs.at(-1)?.far !== far) runs.push({far, numbers: []});
    runs.at(-1).numbers.push(number);
  }
  return runs.map(({far, numbers}) => ({numbers, folded: far && numbers.length >= shortestFold}));
}

// A count's heading and cells keep to a few characters, so that the source has room beside them.
function countHeading(heading) {
  const short = {instructions: 'instr.', wavefronts: 'wavefr.', collisions: 'collis.', 'TMA bytes': 'TMA'}[heading];
  return h('th.number', short ? h('abbr', {title: heading}, short) : heading);
}

function countCell(n) {
  if (!n) return h('td');
  if (n < 10000) return h('td.number', Number.isInteger(n) ? count(n) : rough(n, 3));
  const [size, unit] = scaled(+n.toPrecision(3), 1000, ['', 'k', 'M', 'G', 'T', 'P']);
  return h('td.number', {title: count(n)}, rough(size, 3) + unit);
}

// discloser hides an element, and returns the button that shows it.
function discloser(element, label) {
  element.hidden = true;
  const button = h('button.link', {type: 'button', 'aria-expanded': false, onclick() {
    element.hidden = !element.hidden;
    button.setAttribute('aria-expanded', !element.hidden);
  }}, label);
  return button;
}
