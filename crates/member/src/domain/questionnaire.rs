use deuce_contracts::{ClubId, Name, member::Level};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure, events};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MOST_QUESTIONS: usize = 20;
const MOST_ANSWERS: usize = 10;

events! {
    /// The subject is the club's id.
    pub enum QuestionnaireEvent of "member" / "questionnaire", each with Questionnaire {
        /// A manager replaced the club's level questionnaire.
        QuestionnaireChanged,
    }
}

/// A member's level is the mean of the levels of their answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Questionnaire {
    pub questions: Vec<Question>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub text: Name,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Answer {
    pub text: Name,
    pub level: Level,
}

impl Default for Questionnaire {
    fn default() -> Self {
        serde_json::from_str(include_str!("questionnaire.json")).expect("the default is valid")
    }
}

impl Questionnaire {
    /// `chosen` holds the index of one answer for each question.
    pub fn level(&self, chosen: &[usize]) -> Result<Level, Refusal> {
        let count = self.questions.len();
        ensure(chosen.len() == count, || {
            invalid(format!("answers: expected {count}, one for each question"))
        })?;
        let mut levels = vec![];
        for (at, (question, choice)) in self.questions.iter().zip(chosen).enumerate() {
            let unknown =
                || invalid(format!("answers[{at}]: expected 0 to {}", question.answers.len() - 1));
            levels.push(question.answers.get(*choice).ok_or_else(unknown)?.level);
        }
        Ok(Level::mean(&levels).expect("a questionnaire has a question"))
    }
}

impl Aggregate for Questionnaire {
    type Id = ClubId;
    /// The replacement.
    type Command = Self;
    type Event = QuestionnaireEvent;

    fn decide(&self, replacement: &Self, _: Timestamp) -> Decision<QuestionnaireEvent> {
        ensure((1..=MOST_QUESTIONS).contains(&replacement.questions.len()), || {
            invalid(format!("questions: expected 1 to {MOST_QUESTIONS}"))
        })?;
        for (at, question) in replacement.questions.iter().enumerate() {
            ensure((2..=MOST_ANSWERS).contains(&question.answers.len()), || {
                invalid(format!("questions[{at}].answers: expected 2 to {MOST_ANSWERS}"))
            })?;
        }
        let changed = QuestionnaireEvent::QuestionnaireChanged(replacement.clone());
        Ok((replacement != self).then_some(changed).into_iter().collect())
    }

    fn evolve(&mut self, event: &QuestionnaireEvent) {
        self.clone_from(event.data());
    }
}

fn invalid(detail: String) -> Refusal {
    Refusal::invalid("invalid_value", detail)
}
