/**
 * The index of the last number that is at most `limit`, or -1.
 * @param {readonly number[]} ascending
 * @param {number} limit
 */
export function lastAtMost(ascending, limit) {
  let low = 0;
  let high = ascending.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
