//! All that only the course needs: its C++ headers as bots, checking and exporting an entry, and
//! reading and grading a class.
//!
//! A [`Header`] is a student's C++ with all that it includes. It plays as an outside bot, and as an
//! [`Entry`] it is held to the rules for handing in. A [`Class`] finds each student's header in
//! what a teacher has collected, and a [`StudentList`] lets the teacher overrule that.

mod check;
mod class;
mod entry;
mod export;
mod header;
mod register;

pub use check::Report;
pub use class::{Class, NameEncoding, Student, StudentList};
pub use entry::{Entry, Finding};
pub use export::{Fidelity, can_replace, export_header, framework_of, header_for};
pub use header::{Header, confinement_warning, includes_of};
pub use register::{Register, Row};
