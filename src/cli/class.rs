//! Reading the classes that a command names, through the teacher's list.

use std::path::Path;

use snake_course::{Class, NameEncoding, StudentList};
use snake_env::Error;

use super::output::note;

/// How a class is read.
#[derive(clap::Args)]
pub struct ClassArgs {
    /// The encoding of those names in a class that are not UTF-8, such as cp437 [default: gbk]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
}

/// The class at `root`, by the rule alone.
pub fn read(root: &Path, encoding: Option<&str>) -> Result<Class, Error> {
    Class::read(root, encoding.map_or(Ok(NameEncoding::default()), str::parse)?)
}

/// Gives `classes` the students of the list in `folder`, shows them, and returns the updated list.
pub fn apply_list(classes: Vec<&mut Class>, folder: Option<&Path>) -> Result<StudentList, Error> {
    let titles: Vec<_> = classes.iter().map(|class| class.title()).collect();
    let is_shared = |title: &String| titles.iter().filter(|&other| other == title).count() > 1;
    let titled = titles.iter().zip(classes).map(|(title, class)| {
        (if is_shared(title) { class.root.display().to_string() } else { title.clone() }, class)
    });
    let mut classes: Vec<_> = titled.collect();
    let mut list = folder.map_or_else(|| Ok(StudentList::default()), StudentList::read)?;
    list.apply(&mut classes)?;
    classes.iter().for_each(|(_, class)| note(class));
    Ok(list)
}
