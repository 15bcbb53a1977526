mod building;
mod planning;
mod properties;
mod reviewing;
mod scoring;
mod waiting;
