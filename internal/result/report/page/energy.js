// @ts-check
// The panel of a tuning for energy.

/* exported energyPanel */
/** @param {Table} table @param {{first: number, count: number}} problem */
function energyPanel(table, problem) {
  /** @type {number[]} */
  const rows = rowsOf(problem).filter(/** @param {number} row */ row => table.value('energy', row));
  if (!rows.length) return null;
  rows.sort((a, b) => table.value('energy', a) - table.value('energy', b));
  const [least] = rows, points = rows.map(row => ({x: table.value('time', row), y: table.value('energy', row), row}));
  /** @param {{row: number}} point */
  const tip = ({row}) => [`${table.text('energy', row)} mJ in ${table.text('time', row)} µs`, table.text('watts', row) + ' W', table.point(row, table.withRole('param'))];
  const caption = `Of the ${count(rows.length)} whose energy was measured, this uses the least: ${table.text('energy', least)} mJ for a run of ${table.text('time', least)} µs.`;
  return panel('energy', 'Time against energy', caption, null,
    chart({label: 'Energy of a run against its time', x: {title: 'time µs', margin: 0.05}, y: {title: 'energy mJ', margin: 0.05}, choose: null, layers: [
      {type: 'dots', points: points.slice(1), tip}, {type: 'dots', class: 'accent', points: points.slice(0, 1), tip}]}),
    pins(table, least));
}
