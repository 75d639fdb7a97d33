/** The part of uPlot that the console uses. The broker serves the library itself here, from its WebJar. */
export default class uPlot {
  constructor(options: object, data: (number | null)[][], target: HTMLElement);
  readonly cursor: { idx?: number | null };
  setData(data: (number | null)[][]): void;
  setSize(size: { width: number; height: number }): void;
  redraw(): void;
  destroy(): void;
}
