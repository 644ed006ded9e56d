/** Gives a function that runs each piece of work once those before it are over. */
export function turns() {
  let last = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
