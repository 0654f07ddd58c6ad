use std::fmt::Write;

use deuce_kernel::{Refusal, Topic, ensure};
use serde::Serialize;
use serde_json::Value;

use super::row::{json_value, sql_value};

/// A query for SQLite and PostgreSQL alike. Its text is `&'static`, so a user's can only ever be
/// a parameter. Write `CAST(SUM(…) AS BIGINT)`, because PostgreSQL widens sums.
#[derive(Clone, Debug)]
pub struct Select {
    columns: String,
    from: &'static str,
    conditions: Vec<String>,
    ending: String,
    parameters: Vec<Value>,
    pub(super) expected: Option<(usize, Topic)>,
}

/// Names a `TEXT` column, or an expression, that is unique among the rows of a list.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Ascending(&'static str),
    Descending(&'static str),
}

impl Select {
    pub fn new(columns: &'static str, from: &'static str) -> Self {
        let (columns, ending) = (columns.to_owned(), String::new());
        Self { columns, from, conditions: vec![], ending, parameters: vec![], expected: None }
    }

    pub fn documents(from: &'static str) -> Self {
        Self::new("document", from)
    }

    /// A condition without parameters, if there is one.
    pub fn only(mut self, condition: impl Into<Option<&'static str>>) -> Self {
        self.conditions.extend(condition.into().map(str::to_owned));
        self
    }

    /// A condition with one `?` and its value, or several and a tuple.
    pub fn filter(self, condition: &'static str, values: impl Serialize) -> Self {
        self.with(condition.to_owned(), json_value(values))
    }

    pub fn filter_some(self, condition: &'static str, value: Option<impl Serialize>) -> Self {
        value.into_iter().fold(self, |select, value| select.filter(condition, value))
    }

    pub fn any_of(self, column: &'static str, values: &[impl Serialize]) -> Self {
        if values.is_empty() {
            return self.only("1 = 0");
        }
        // Each length is another prepared statement, so values are repeated to make few lengths.
        let values = Vec::from_iter(values.iter().cycle().take(values.len().next_power_of_two()));
        let condition = format!("{column} IN ({})", vec!["?"; values.len()].join(", "));
        self.with(condition, json_value(values))
    }

    /// For aggregates that are looked up by id, after a wait for only the topic's
    /// [changes](Topic::changes). If fewer are found, the rest may be new, and are waited for.
    pub fn expecting(self, rows: usize, topic: Topic) -> Self {
        Self { expected: Some((rows, topic)), ..self }
    }

    /// What follows the conditions: `GROUP BY`, `ORDER BY`, `LIMIT`.
    pub fn ending(self, clauses: &'static str) -> Self {
        Self { ending: clauses.to_owned(), ..self }
    }

    pub(super) fn paged(mut self, order: Order, after: Option<String>, limit: usize) -> Self {
        let (key, beyond, direction) = match order {
            Order::Ascending(key) => (key, '>', "ASC"),
            Order::Descending(key) => (key, '<', "DESC"),
        };
        self.columns = format!("{}, {key}", self.columns);
        self.ending = format!("ORDER BY {key} {direction} LIMIT {limit}");
        if let Some(last) = after {
            // Of two bounds on the key, SQLite seeks to the first.
            self.conditions.insert(0, format!("{key} {beyond} ?"));
            self.parameters.insert(0, last.into());
        }
        self
    }

    fn with(mut self, condition: String, values: Value) -> Self {
        self.conditions.push(condition);
        match values {
            Value::Array(several) => self.parameters.extend(several.into_iter().map(sql_value)),
            one => self.parameters.push(sql_value(one)),
        }
        self
    }

    pub(super) fn build(self) -> Result<(String, Vec<Value>), Refusal> {
        let has_nul =
            self.parameters.iter().filter_map(Value::as_str).any(|text| text.contains('\0'));
        ensure(!has_nul, || {
            Refusal::invalid("invalid_value", "text must not contain a NUL character")
        })?;

        let mut sql = format!("SELECT {} FROM {}", self.columns, self.from);
        let (mut given, mut bound) = (self.parameters.into_iter(), vec![]);
        for (index, condition) in self.conditions.iter().enumerate() {
            sql += if index == 0 { " WHERE (" } else { " AND (" };
            for character in condition.chars() {
                match (character == '?').then(|| given.next().unwrap_or_default()) {
                    None => sql.push(character),
                    // PostgreSQL wants a type for a null parameter, but not for the literal.
                    Some(Value::Null) => sql += "NULL",
                    Some(value) => {
                        bound.push(value);
                        write!(sql, "${}", bound.len()).expect("a string takes any text");
                    }
                }
            }
            sql.push(')');
        }
        Ok((format!("{sql} {}", self.ending), bound))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_become_numbered_parameters() {
        let select = Select::documents("t")
            .filter("a = ? OR b = ?", ("x'; --", true))
            .filter_some("c = ?", None::<u8>)
            .filter("d = ?", None::<u8>)
            .any_of("e", &[7, 8, 9])
            .paged(Order::Descending("id"), Some("k".into()), 3);
        let (sql, parameters) = select.build().unwrap();
        assert_eq!(
            sql,
            "SELECT document, id FROM t WHERE (id < $1) AND (a = $2 OR b = $3) AND (d = NULL) \
             AND (e IN ($4, $5, $6, $7)) ORDER BY id DESC LIMIT 3"
        );
        assert_eq!(Value::Array(parameters), json!(["k", "x'; --", 1, 7, 8, 9, 7]));
    }
}
