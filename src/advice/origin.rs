//! What is known of an input from before it became floats.

use crate::dtype::HostView;

/// An input of a graph, and what is known of it from before it became floats.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// Its name in messages.
    pub name: &'a str,
    /// Its entries, in the graph's number type.
    pub entries: HostView<'a>,
    /// The largest magnitude in it, if it has only integers.
    pub integer_bound: Option<f64>,
    /// Whether it held binary floats all along, so that nothing was rounded on its way in.
    pub was_float: bool,
}

impl<'a> Origin<'a> {
    /// An input of which nothing is known yet.
    pub fn new(name: &'a str, entries: HostView<'a>) -> Self {
        Self { name, entries, integer_bound: None, was_float: false }
    }
}
