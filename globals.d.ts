// What scripts from elsewhere leave on the page.

declare const Plotly: {
  react(element: HTMLElement, figure: object): Promise<unknown>;
  downloadImage(figure: object, options: object): Promise<unknown>;
};

/** What Plotly adds to an element that it has drawn in. */
interface PlotlyElement {
  layout: { height: number };
  on(event: string, listener: (event: { points: object[] }) => void): void;
}

/** In the desktop window only: see app/desktop/local_files.py. */
declare const pywebview: {
  api: {
    choose(multiple: boolean): Promise<{ name: string; token: string }[]>;
    save(address: string, name: string): Promise<string | null>;
  };
};
