// Arithmetic on the player's clock.

/** Browsers round times, so a seek to the very start of a frame may show the one before. */
export const INTO_FRAME = 0.002;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
