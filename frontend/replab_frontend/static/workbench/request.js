import { csrfToken, errorText } from "../js/api.js";

const PATIENCE_MS = 30_000;
const KEEPALIVE_BYTES = 30_000; // browsers allow 64 KB for all such requests together

export class Refusal extends Error {
  /** @param {number} status 0 where no answer came @param {any} body */
  constructor(status, body) {
    super(body?.detail && status !== 401 ? body.detail : errorText(body, status));
    this.status = status;
    this.body = body;
  }
}

/**
 * Gives the JSON answer, or throws a `Refusal`. A small PUT goes through even if the tab closes.
 * @param {string} method @param {string} address @param {unknown} [data]
 * @returns {Promise<any>}
 */
export async function request(method, address, data) {
  const body = data === undefined ? undefined : JSON.stringify(data);
  const response = await fetch(address, {
    method,
    body,
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    keepalive: method === "PUT" && (body?.length ?? 0) < KEEPALIVE_BYTES,
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!response?.ok || !answer) throw new Refusal(failureStatus(response), answer);
  return answer;
}

/** @param {string} address @param {HeadersInit} [headers] */
export async function fetchBytes(address, headers) {
  const signal = AbortSignal.timeout(4 * PATIENCE_MS);
  const response = await fetch(address, { headers, signal }).catch(() => null);
  const bytes = response?.ok ? await response.arrayBuffer().catch(() => null) : null;
  if (!bytes) throw new Refusal(failureStatus(response), null);
  return bytes;
}

/** A success whose body was cut off counts as no answer. @param {Response | null} response */
function failureStatus(response) {
  return response && !response.ok ? response.status : 0;
}
