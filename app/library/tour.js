// Opens a library's matches on the Search tab one by one, best first.

export class Tour {
  place = 0;
  /** Whether each match is followed by the next. */
  playing = false;
  #matches;
  #offer;
  #show;
  #wish = 0;

  /** `offer(match)` gives a token for its video, and `show(match, token)` opens that. */
  constructor(matches, offer, show) {
    [this.#matches, this.#offer, this.#show] = [matches, offer, show];
  }

  get count() {
    return this.#matches.length;
  }

  /** A reply that comes after a later wish opens nothing. */
  async open(place) {
    const [wish, match] = [++this.#wish, this.#matches[place]];
    this.place = place;
    try {
      const token = await this.#offer(match);
      if (wish === this.#wish) this.#show(match, token);
    } catch (error) {
      if (wish !== this.#wish) return;
      this.playing = false;
      throw error;
    }
  }

  /** It goes round at the ends. */
  step(direction) {
    return this.open((this.place + direction + this.count) % this.count);
  }

  playAll() {
    this.playing = true;
    return this.open(0);
  }

  /** The match on show has played to its end. */
  async goOn() {
    this.playing &&= this.place + 1 < this.count;
    if (this.playing) await this.step(1);
  }

  stop() {
    this.playing = false;
    this.#wish++;
  }
}
