mod building;
mod planning;
mod properties;
mod reviewing;
mod waiting;
