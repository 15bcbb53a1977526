//! Process trees and their sandbox.
