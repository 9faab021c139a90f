/** The shapes that the server sends, as `replab_annotator.services.workbench` builds them. */

/**
 * @typedef {"pose1" | "pose2" | "start" | "end"} Kind
 *
 * @typedef {object} Mark
 * @property {Kind} kind
 * @property {number} frame
 * @property {string} origin
 * @property {string} model
 * @property {boolean} [suggested] not yet taken by a person, and never saved
 * @property {boolean} [doubtful]
 *
 * @typedef {object} Work
 * @property {Mark[]} marks
 * @property {number | null} action_id not its name, which may change while the clip is open
 * @property {string[]} dismissed
 * @property {Mark[] | null} example the repetition that the rest are found from
 * @property {number[] | null} box what to watch: left, top, right and bottom, from 0 to 1
 *
 * @typedef {object} Standing
 * @property {number} version
 * @property {string} state
 * @property {string} clip_state
 * @property {string} locked
 * @property {string} action
 * @property {string} in_review it changes whenever the submissions under review do
 *
 * @typedef {Work & Standing} Annotation
 *
 * @typedef {{tile_width: number, tile_height: number, columns: number, count: number, step: number}} Sheet
 *
 * @typedef {object} Video
 * @property {string} url
 * @property {string} thumbnails
 * @property {number} rate
 * @property {number} width
 * @property {number} height
 * @property {Sheet} sheet
 *
 * @typedef {{joints: number, bones: number[][], ears: number[], shoulders: number[], scale: number}} Body
 * @typedef {Body & {skeleton: string, movement: string}} Poses
 * @typedef {{id: number, name: string, frame_count: number, video: Video | null, poses: Poses | null}} Clip
 *
 * @typedef {object} Suggestions
 * @property {"off" | "waiting" | "failed" | "ready"} state
 * @property {string} model
 * @property {string} action
 * @property {string} error
 * @property {{kind: Kind, frame: number, doubtful: boolean}[]} marks
 *
 * @typedef {object} Source
 * @property {number[] | null} span
 * @property {number[] | null} repetition_span
 * @property {number | null} repetition_count
 *
 * @typedef {{frame: number, text: string, by: string}} Comment
 * @typedef {{by: string, marks: Mark[]}} Lane
 * @typedef {Lane & {action: string, action_id: number | null, count: number | null}} Submission
 *
 * @typedef {object} Opened
 * @property {Clip} clip
 * @property {string} split
 * @property {string} note
 * @property {{active: boolean, progress: number, error: string} | null} preparing
 * @property {Source | null} source
 * @property {number | null} stated_count
 * @property {number | null} accepted_count
 * @property {string[]} accepted_bounds
 * @property {{id: number, name: string, pose1: string, pose2: string}[]} actions
 * @property {Annotation} annotation
 * @property {Suggestions | null} suggestions
 * @property {Comment[]} comments
 * @property {Comment[]} mended_comments
 * @property {string[]} held_by
 * @property {{submissions: Submission[], merged: Mark[]} | null} review
 * @property {{label: boolean, review: boolean, reopen: boolean}} may
 */

export {};
