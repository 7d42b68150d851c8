import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';

interface ChartProps {
  /** What it shows, for a reader who cannot see it. */
  summary: string;
  bars: { name: string; value: number; text: string }[];
  /** A value as its axis says it. Without this there are no axes. */
  tick?: (value: number) => string;
  /** What the caption says while no bar is pointed at. */
  caption: string;
}

export function BarChart({ summary, bars, tick, caption }: ChartProps): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<number>();
  useEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    const colour = (name: string) => () => getComputedStyle(element).getPropertyValue(name);
    const axis = {
      show: tick !== undefined,
      stroke: colour('--muted'),
      ticks: { show: false },
      font: '11px system-ui, sans-serif',
    };
    const size = (): { width: number; height: number } => ({
      width: element.clientWidth,
      height: element.clientHeight,
    });
    const options: uPlot.Options = {
      ...size(),
      legend: { show: false },
      cursor: { x: false, y: false, drag: { x: false }, points: { show: false } },
      scales: {
        x: { time: false, range: [-0.5, Math.max(bars.length, 30) - 0.5] },
        y: { range: (_, __, most) => [0, most * 1.1 || 1] },
      },
      axes: [
        {
          ...axis,
          size: 26,
          space: 64,
          incrs: [1, 2, 5, 7, 14],
          grid: { show: false },
          values: (_, at) => at.map((index) => bars[index]?.name ?? ''),
        },
        {
          ...axis,
          size: 52,
          grid: { stroke: colour('--line'), width: 1 },
          values: (_, at) => at.map((value) => tick?.(value) ?? ''),
        },
      ],
      series: [
        {},
        {
          fill: colour('--bar'),
          width: 0,
          points: { show: false },
          paths: uPlot.paths.bars?.({ size: [0.7, 32], radius: 0.15 }),
        },
      ],
      hooks: { setCursor: [({ cursor }) => setPointed(cursor.idx ?? undefined)] },
    };
    const chart = new uPlot(
      options,
      [bars.map((_, index) => index), bars.map(({ value }) => value)],
      element,
    );
    const resizing = new ResizeObserver(() => chart.setSize(size()));
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    scheme.onchange = () => chart.redraw();
    resizing.observe(element);
    return () => {
      scheme.onchange = null;
      resizing.disconnect();
      chart.destroy();
    };
  }, [JSON.stringify(bars)]);
  const bar = bars[pointed ?? -1];
  return (
    <figure class={tick ? 'chart' : 'chart small'}>
      <figcaption class="muted">{bar ? `${bar.name}: ${bar.text}` : caption}</figcaption>
      <div ref={box} role="img" aria-label={summary} />
    </figure>
  );
}
