//! Keeps text from becoming a formula when an export is opened in a spreadsheet.

/// Puts an apostrophe before what looks like a formula, also where a spreadsheet would split the
/// cell at semicolons.
pub fn guard(text: &str) -> String {
    each_formula(text, |formula| format!("'{formula}"))
}

/// Undoes [`guard`].
pub fn unguard(text: &str) -> String {
    each_formula(text, |formula| formula.strip_prefix('\'').unwrap_or(formula).to_owned())
}

fn each_formula(text: &str, change: fn(&str) -> String) -> String {
    let cells = text.split(';').map(|cell| {
        let start = cell.trim_start_matches([' ', '"', '\'']);
        if start.starts_with(['=', '+', '-', '@']) { change(cell) } else { cell.to_owned() }
    });
    Vec::from_iter(cells).join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guarded_text_is_no_formula_and_comes_back_as_it_was() {
        for (text, guarded) in
            [("=1+1", "'=1+1"), ("a; @b", "a;' @b"), ("'-x", "''-x"), ("'t Hart", "'t Hart")]
        {
            assert_eq!((&*guard(text), &*unguard(guarded)), (guarded, text));
        }
    }
}
