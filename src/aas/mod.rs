//! Bot navigation.
