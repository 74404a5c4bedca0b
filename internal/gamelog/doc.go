// Package gamelog reads what a user's programs log under `exec`, and feeds a match
// to a user's server.
//
// A log is an ordinary file in the recording format, so that writing it never waits
// for us. An empty line ends each frame. During a run a [Watcher] notes only when
// each file grew, which is cheap. Afterwards [ReadServer] and [ServerLog.Truth] turn the server's log into a
// source of views, and [Truth.Client] turns a client's into what the scorer compares
// with it.
//
// A log that would give a wrong figure is refused with a [recording.Error].
package gamelog
