"""The geometry of tubes, trees and maps. It may import `kit` and the core."""
