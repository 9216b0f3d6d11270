// The skill's name and arguments, and its instructions.
export { callAndResult as skill } from "../parts.js";
