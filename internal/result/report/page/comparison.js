// @ts-check
// The report of kerf compare.

/* exported comparisonView */
/** @param {{verdict?: string}} section @param {Table} table */
function comparisonView(section, table) {
  const rows = table.rows.filter(row => table.text('verdict', row));
  if (!rows.length) return null;
  const columns = [...table.withRole('problem'), ...table.pick('time_a', 'time_b', 'ratio', 'interval', 'verdict', 'changes')];
  const grid = new Grid('Verdicts', columns, 12, () => {}).show(rows);
  const caption = table.has('ratio') && "B/A is B's time over A's, with its 95% interval.";
  return [h('p.callout.verdict', section.verdict + '.'), panel('verdicts', 'B against A', caption, null, grid.element)];
}
