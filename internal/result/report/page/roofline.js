// The roofline: each launch under the ceilings that were measured on its card.

// rooflinePanel shows one result's launches, and faintly those of the others.
function rooflinePanel(diagnosis, all, describe) {
  const {ceilings} = diagnosis, timed = d => (d.launches ?? []).filter(l => l.gbps || l.gflops);
  const roofs = Object.entries(ceilings?.gflops ?? {}).filter(([, value]) => value > 0).sort((a, b) => b[1] - a[1]);
  if (!roofs.length || !ceilings.dram_gbps || !timed(diagnosis).length) return null;
  const spots = d => timed(d).filter(l => l.flops_per_byte && l.gflops).map(launch => ({x: launch.flops_per_byte, y: launch.gflops, launch, row: d.row}));
  const own = spots(diagnosis), others = all.filter(d => d !== diagnosis).flatMap(spots);

  const top = roofs[0][1], slopes = [['L2', ceilings.l2_gbps], ['DRAM', ceilings.dram_gbps]].filter(([, gbps]) => gbps > 0);
  const intensities = [...own, ...others].map(p => p.x);
  const left = Math.min(0.1, (most(intensities, x => -x) ?? 1) / 3), right = Math.max(top / ceilings.dram_gbps * 12, (most(intensities, x => x) ?? 0) * 3);
  const diagonal = (gbps, end) => [{x: left, y: left * gbps}, {x: end, y: end * gbps}];
  const name = launch => numbered(launch, diagnosis.launches).slice(0, 28);
  const tip = ({launch, row}) => [launch.kernel, describe(row), `${figure(launch.time ?? 0)} µs, bound by ${launch.bound}`,
    `${figure(launch.gbps ?? 0)} GB/s, ${figure(launch.gflops ?? 0)} GFLOP/s`, nearness(launch)];

  // With no arithmetic a launch has no point on these axes, but it has a bandwidth, which is a diagonal.
  const movers = d => timed(d).filter(l => !l.gflops).map(launch => ({type: 'line', class: 'mover ' + (d === diagnosis ? 'accent' : 'faint'),
    points: diagonal(launch.gbps, top / ceilings.dram_gbps).map(p => ({...p, launch, row: d.row})), tip,
    label: d === diagnosis && `${name(launch)} ${figure(launch.gbps)} GB/s`, labelAt: 'start', below: true}));
  return panel('roofline', 'Roofline', 'The ceilings are what kerf measured on this card. Under a slope memory is the limit, and under a flat roof arithmetic.', null,
    chart({label: 'Roofline', height: 360, x: {title: 'FLOP per byte', log: true, margin: 0.005}, y: {title: 'GFLOP/s', log: true, margin: 0.1}, layers: [
      ...slopes.map(([name, gbps]) => ({type: 'line', class: 'roof' + (name === 'L2' ? ' cache' : ''), points: diagonal(gbps, top / gbps),
        label: `${name} ${figure(gbps)} GB/s`, below: name !== 'L2'})),
      ...roofs.map(([name, gflops]) => ({type: 'line', class: 'roof', label: `${name} ${figure(gflops)} GFLOP/s`,
        points: [{x: Math.max(left, gflops / slopes[0][1]), y: gflops}, {x: right, y: gflops}]})),
      ...all.flatMap(movers),
      {type: 'cloud', class: 'strong', points: others, tip},
      ...own.map(point => ({type: 'dots', class: 'accent', points: [point], tip, label: name(point.launch), below: true}))]}),
    legend(own.length > 0 && ['accent', 'a launch'], movers(diagnosis).length > 0 && ['accent dashes', 'the bandwidth of a launch that does no arithmetic'],
      all.some(d => d !== diagnosis && timed(d).length) && ['faint', 'launches of the other results']));
}

const numbered = (launch, all) => (all.length > 1 ? `${all.indexOf(launch) + 1}. ` : '') + launch.kernel;
const nearness = launch => launch.ceiling && `${wholePercent(launch.ceiling_share ?? 0)} of the ${launch.ceiling} ceiling`;
