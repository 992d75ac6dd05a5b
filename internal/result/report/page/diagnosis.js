// The report of kerf diagnose.

function diagnosisView(section, table) {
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
  const first = Math.max(0, results.findIndex(d => found(d).length));
  const names = results.map(d => `${describe(d.row)} (${plural(found(d).length, 'finding')})`);
  show(first);
  return [results.length > 1 && h('div.scope', h('h2', 'Result'), menu('Result', names, first, show)), body];
}

const kindOf = finding => finding.kind.replaceAll('_', ' ');
const placeOf = ({file, line}) => line ? `${file}:${line}` : file;

function launchPanel(launch, all, sources, headings) {
  const findings = launch.findings ?? [], lines = launch.lines ?? [], boxes = new Map(findings.map(f => [f, findingBox(f)]));
  const meter = (share, text) => h('li', bar(share), text);
  const files = [...new Set([...findings, ...lines].map(item => item.file))];
  const jump = f => h('li', {class: f.cleared ? 'cleared' : null}, h('button.link', {type: 'button', onclick: () => boxes.get(f).focus()}, kindOf(f)),
    ' at ', h('code', placeOf(f)), f.cleared ? ', cleared' : f.worth && ', ' + f.worth);
  const element = panel('launch' + (all.indexOf(launch) + 1), numbered(launch, all), launch.facts.filter(Boolean).map(fact => h('span.fact', fact)), null,
    h('ul.meters', launch.time && h('li', h('b', figure(launch.time) + ' µs'), launch.bound && 'bound by ' + launch.bound),
      launch.ceiling && meter(launch.ceiling_share ?? 0, nearness(launch)), meter(launch.occupancy, `${Math.round(100 * launch.occupancy)}% occupancy`)),
    !findings.some(f => !f.cleared) && h('p.quiet', launch.counted ? 'No findings.' : 'This kernel has no PTX, so its lines were not counted.'),
    findings.length > 0 && h('ol.jumps', findings.map(jump)),
    files.map(file => listing(file, sources.find(s => s.file === file)?.lines, lines, findings.filter(f => f.file === file), boxes, headings)));
  element.classList.add('launch');
  element.querySelector('h2').append(h('span.quiet', launch.shape));
  return element;
}

function findingBox(f) {
  return h('div.finding', {tabindex: -1, 'data-cleared': f.cleared || null},
    h('p', h('b', (f.cleared ? 'cleared: ' : '') + kindOf(f)), f.worth && ' ' + f.worth), h('p', f.message), f.fix && !f.cleared && h('p', h('b', 'Fix: '), f.fix));
}

// listing shows a file with each line's counts and findings: all of it if its text is given, and otherwise the recorded lines.
function listing(file, text, allLines, findings, boxes, headings) {
  const counted = new Map(allLines.filter(l => l.file === file).map(l => [l.line, l]));
  const code = new Map([...findings, ...counted.values()].map(item => [item.line, item.code]));
  text?.forEach((line, i) => code.set(i + 1, line));
  const used = range(0, headings.length).filter(i => [...counted.values()].some(l => l.cells[i]));
  const busiest = most(allLines, l => l.instructions)?.instructions;
  const wide = content => h('tr.wide', h('td', {colspan: used.length + 2}, content));

  const rows = [...code.keys()].sort((a, b) => a - b).map((number, i, numbers) => {
    const line = counted.get(number), here = findings.filter(f => f.line === number);
    return [i > 0 && number > numbers[i - 1] + 1 && wide(h('span.gap', '⋮')),
      h('tr', {class: here.some(f => !f.cleared) ? 'flagged' : line ? 'counted' : null},
        h('th', {scope: 'row', '--share': line?.instructions / busiest || 0}, number > 0 ? String(number) : ''),
        h('td.code', number > 0 ? code.get(number) : h('span.quiet', 'not on any one line')),
        used.map(i => h('td.number', line?.cells[i]))),
      here.map(f => wide(boxes.get(f)))];
  });
  return h('figure.listing',
    h('figcaption', h('code', file), h('span.quiet', !text && 'Only the recorded lines: the file was not found, or has changed. ',
      counted.size > 0 && "The bar by a line's number is its instructions.")),
    h('div.sideways', {tabindex: 0, role: 'group', 'aria-label': file},
      h('table', h('thead', h('tr', h('th', 'line'), h('th.code', 'source'), used.map(i => h('th.number', headings[i])))), h('tbody', rows))));
}
