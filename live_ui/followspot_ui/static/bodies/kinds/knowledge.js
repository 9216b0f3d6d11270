// The entry or the query, and the answer. The verb already says whether a proposal was taken.
export { callAndResult as knowledge } from "../parts.js";
