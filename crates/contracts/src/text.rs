/// Gives a type that is `Display` and `FromStr` its JSON form, a string, and its schema.
#[macro_export]
macro_rules! as_text {
    ($name:ident, $description:literal, example = $example:literal $(, pattern = $pattern:literal)?) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = $crate::macro_support::CompactString::deserialize(deserializer)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }

        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                utoipa::openapi::ObjectBuilder::new()
                    .schema_type(utoipa::openapi::Type::String)
                    .description(Some($description))
                    .examples([$example])
                    $(.pattern(Some($pattern)))?
                    .into()
            }
        }

        impl utoipa::ToSchema for $name {}
    };
}

/// Declares a string that is checked, and perhaps tidied, as it is read.
#[macro_export]
macro_rules! checked_text {
    ($name:ident, $description:literal, example = $example:literal, $check:expr) => {
        #[doc = $description]
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(String);

        impl std::str::FromStr for $name {
            type Err = &'static str;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let check: fn(&str) -> Option<String> = $check;
                check(text).map(Self).ok_or(concat!("expected ", $description))
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        $crate::as_text!($name, $description, example = $example);
    };
}

fn one_line(text: &str, longest: usize) -> Option<String> {
    let text = text.trim();
    let fits = text.chars().count() <= longest && !text.contains(char::is_control);
    fits.then(|| text.to_owned())
}

checked_text!(Name, "one line of 1 to 200 characters", example = "Centre Court", |text| {
    one_line(text, 200).filter(|name| !name.is_empty())
});

checked_text!(Note, "one line of up to 500 characters", example = "Spring tournament", |text| {
    one_line(text, 500)
});

checked_text!(Email, "an e-mail address", example = "ada@example.org", |text| {
    let address = text.trim().to_lowercase();
    let (mailbox, domain) = address.split_once('@')?;
    let is_plain = |part: &str| {
        let is_special = |sign: char| {
            sign.is_whitespace() || sign.is_control() || "@<>()[],;:\\\"".contains(sign)
        };
        !part.contains(is_special) && part.split('.').all(|label| !label.is_empty())
    };
    (address.len() <= 254 && is_plain(mailbox) && is_plain(domain)).then_some(address)
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_trimmed_line() {
        assert_eq!(&*" <b>Jörg</b> ".parse::<Name>().unwrap(), "<b>Jörg</b>");
        for bad in ["", "  ", "two\nlines", "nul\0", &"x".repeat(201)] {
            assert!(bad.parse::<Name>().is_err(), "{bad:?}");
        }
    }
}
