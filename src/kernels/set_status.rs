//! `set_status.wgsl`: status words that must not keep their values from one round of a loop to the next.

use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, params};

params!(Params { word, source });

impl Recorder<'_> {
    /// A new status word that is 0 whenever the run comes to this point.
    pub fn counter_word(&mut self) -> Result<u32> {
        self.restarted_word(0)
    }

    /// A new status word to serve as a gate. Whenever the run comes to this point, it is set only if the loop around it
    /// has stopped.
    pub fn gate_word(&mut self) -> Result<u32> {
        self.restarted_word(self.gate)
    }

    fn restarted_word(&mut self, source: u32) -> Result<u32> {
        let word = self.status(1)?;
        if self.loop_gate.is_some() {
            self.gated(0, |recorder| {
                recorder.dispatch(Launch::new("set_status", DType::WORDS), &Params { word, source }, 1, 0)
            })?;
        }
        Ok(word)
    }
}
