// The two panels that end every kind of report: failures by cause, and every result.

// resultsPanel returns its element, and a function that sets its filter and brings it into view.
function resultsPanel(section, table, choices) {
  const ranked = section.problems.flatMap(p => rankedRows(table, p).concat(rowsOf(p).filter(row => !table.value('rank', row))));
  const [sizes, params] = ['problem', 'param'].map(role => table.rows.length > 1 ? table.varying(table.rows, role) : table.withRole(role));
  // The outcome comes before the parameters, which may run off the screen.
  const outcome = table.pick('side', 'strategy', 'status', 'time', 'spread', 'slower', 'standing');
  const columns = [...new Set([...sizes, ...outcome, ...params, ...table.withRole('main')])], sample = params[0] ?? sizes[0];
  const detail = h('div.detail', {'aria-live': 'polite'}), tally = h('span', {id: 'tally', role: 'status'}), none = h('p.none', {role: 'status'});
  const grid = new Grid('Results', columns, 15, row => fill(detail, details(table, row)));

  const statuses = table.pick('status')[0].labels;
  const status = menu('Status', statuses.length > 1 ? ['Any status', ...statuses.map(s => s.replace('_', ' '))] : [], statuses.indexOf(choices.get('status')) + 1, () => changed());
  const example = [sample && term(sample, sample.labels[0]), table.has('slower') ? 'slower<5%' : 'status=' + statuses[0]];
  const input = h('input', {type: 'search', 'aria-label': 'Filter', spellcheck: false, autocapitalize: 'off',
    placeholder: 'Filter, as in ' + example.filter(Boolean).join(' '), value: choices.get('filter'), oninput: () => changed()});

  function refresh() {
    const {matches, fault} = readFilter(table.columns, input.value), wanted = status ? status.selectedIndex - 1 : -1;
    const rows = ranked.filter(row => (wanted < 0 || table.value('status', row) === wanted) && matches(row));
    if (!rows.includes(grid.chosen)) fill(detail);
    grid.show(rows);
    fill(tally, rows.length < ranked.length && count(rows.length) + ' of ', plural(ranked.length, 'result'));
    input.setAttribute('aria-invalid', Boolean(fault));
    fill(none, !rows.length && [fault ? h('b.bad', 'The filter cannot be read. ' + fault) : 'Nothing matches.', ' A filter is text to find, or compares one of these with =, !=, < or >: ',
      h('code', table.columns.filter(c => c.role || c.key === 'rank').map(c => c.key ?? c.name).join(' '))]);
  }
  function changed() {
    choices.set('status', statuses[status?.selectedIndex - 1] ?? '');
    choices.set('filter', input.value);
    refresh();
  }
  refresh();

  const constant = table.point(0, table.withRole('problem', 'param').filter(c => !columns.includes(c)));
  const caption = [tally, constant && [', each with ', h('code', constant)], '. Choose a heading to sort, or a row to see all of it.'];
  const element = panel('results', 'All results', caption, [input, status], grid.element, none, detail);
  return {element, filter(text) {
    input.value = text;
    if (status) status.selectedIndex = 0;
    changed();
    grid.element.focus({preventScroll: true});
    element.scrollIntoView();
  }};
}

function details(table, row) {
  const fields = [...table.withRole('main'), ...table.pick('rank'), ...table.withRole('detail')].filter(c => c.data[row] != null);
  const prose = c => ['message', 'notes', 'output', 'log'].includes(c.key);
  return [
    pins(table, row),
    h('dl.fields', fields.filter(c => !prose(c)).map(c => h('div', h('dt', c.name), h('dd', c.text(row))))),
    fields.filter(prose).map(c => [h('h3', c.name), h('pre', {tabindex: 0}, c.text(row))]),
  ];
}

// pins shows the flags that select a row, quoted for a shell.
function pins(table, row) {
  const quoted = word => /^[\w=.+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const flags = table.withRole('problem', 'param').filter(c => c.data[row] != null).map(c => '--set ' + quoted(table.point(row, [c])));
  const code = h('code', flags.map((flag, i) => [i > 0 && ' ', h('span', flag)]));
  const button = h('button', {type: 'button', async onclick() {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      fill(button, 'Copied');
    } catch {
      fill(button, 'Selected'); // the browser keeps its clipboard to itself
    }
  }}, 'Copy');
  return flags.length > 0 && h('div.pins', code, button);
}

function failuresPanel(table, filter) {
  const causeOf = row => table.value('cause', row), failed = table.rows.filter(causeOf);
  if (!failed.length) return null;
  const causes = [...Map.groupBy(failed, causeOf).values()].sort((a, b) => b.length - a.length);
  const telling = [...table.varying(table.rows, 'problem', 'param'), ...table.pick('side', 'strategy')];

  const draw = rows => {
    const [row] = rows, shared = telling.map(c => commonValues(c, rows)).filter(Boolean).join(' ');
    const alike = rows.every(other => table.value('message', other) === table.value('message', row));
    const log = table.text('log', row);
    return h('div.cause', {'data-status': table.text('status', row)},
      h('div.amount', h('b', count(rows.length)), bar(rows.length / failed.length)),
      h('div',
        h('p', statusBadge(table.text('status', row)),
          shared && h('span.quiet', rows.length > 1 ? 'all have ' : '', h('code', shared)),
          h('button.link', {type: 'button', onclick: () => filter('cause=' + causeOf(row))}, 'Show in the table')),
        h('pre', table.text('message', row) || 'no message', !alike && h('span.quiet', '\n… and the same with other numbers')),
        log && h('details', h('summary', "The compiler's log"), h('pre', {tabindex: 0}, log))));
  };
  return panel('failures', 'Failures by cause', `${count(failed.length)} of ${plural(table.rows.length, 'result')} did not pass, for ${plural(causes.length, 'cause')}.`,
    null, fewFirst(h('div.causes'), causes, 8, draw));
}

// commonValues names the value that all the rows have, or the few, if there are rows enough for that to be no accident.
function commonValues(column, rows) {
  const codes = [...new Set(rows.map(row => column.data[row]))].sort((a, b) => a - b);
  const telling = codes.length === 1 || codes.length <= 3 && codes.length < column.labels.length && rows.length >= 5 * codes.length;
  return telling && !codes.includes(null) && `${column.name}=${codes.map(code => column.labels[code])}`;
}

function passedTile(section, table, name) {
  const passed = section.problems.reduce((sum, problem) => sum + problem.passed, 0), failed = table.rows.length - passed;
  const verb = table.pick('status')[0].labels.includes('unchecked') ? 'ran' : 'passed';
  return [name, count(table.rows.length), '', failed ? `${count(passed)} ${verb}, ${count(failed)} did not` : passed > 1 ? 'all ' + verb : verb];
}
