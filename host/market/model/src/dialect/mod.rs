//! The three forms that the providers' requests and responses take.

mod request;
mod response;

pub(crate) use request::request;
pub(crate) use response::Response;
