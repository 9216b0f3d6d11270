// Requests to the server. Addresses are relative, so that the page works under any path prefix.

/** @typedef {Record<string, string | number | null | undefined>} Query */

export class RequestFailed extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server gave no answer.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * A template tag that percent-encodes its values: path`api/v1/sessions/${id}`.
 * @param {TemplateStringsArray} parts
 * @param {...string} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/**
 * Sets parameters of an address, and removes those given as null, undefined or "".
 * @param {string | URL} base
 * @param {Query} [query]
 */
export function address(base, query = {}) {
  const url = new URL(base, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value === null || value === undefined || value === "") url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  return url;
}

/**
 * Rejects with RequestFailed, unless it was aborted.
 * @param {string | URL} url
 * @param {RequestInit} [options]
 */
export async function request(url, options = {}) {
  const response = await fetch(url, options).catch((error) => {
    throw options.signal?.aborted ? error : new RequestFailed(error.message, 0);
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new RequestFailed(answer.error ?? response.statusText, response.status);
}

/**
 * @param {string | URL} base
 * @param {Query} [query]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function getJson(base, query, signal) {
  return (await request(address(base, query), { signal })).json();
}

/**
 * Every page of one of the API's lists.
 * @param {string} base
 * @param {AbortSignal} signal
 */
export async function* pages(base, signal) {
  let page = null;
  do {
    const answer = await getJson(base, { page, limit: 1000 }, signal);
    yield answer;
    page = answer.next;
  } while (page !== null);
}

/**
 * The values of a response that has one JSON text a line, as they arrive.
 * @param {Response} response
 * @returns {AsyncGenerator<any>}
 */
export async function* jsonLines(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line) yield JSON.parse(line);
  }
}
