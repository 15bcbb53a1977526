mod answers;
mod decoders;
mod panes;
mod prompts;
