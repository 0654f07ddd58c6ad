/// Declares identifiers: UUIDs that cannot be mistaken for each other.
#[macro_export]
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[schema(value_type = String, format = Uuid)]
        pub struct $name(pub $crate::macro_support::uuid::Uuid);

        impl $name {
            /// A fixed id, for examples and tests.
            pub const fn numbered(number: u128) -> Self {
                Self($crate::macro_support::uuid::Uuid::from_u128(number))
            }
        }

        impl From<$crate::macro_support::uuid::Uuid> for $name {
            fn from(id: $crate::macro_support::uuid::Uuid) -> Self {
                Self(id)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    ClubId,
    MemberId,
    CourtId,
    BookingId,
    RequestId,
}
