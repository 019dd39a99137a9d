//! Versioned, checksummed safetensors files.
//!
//! The safetensors metadata holds four strings: `format`, `version`, `description` (JSON, which
//! the format defines) and `checksum`. Any safetensors library opens these files.

mod format;
mod partial;
mod read;
mod resume;
mod write;

pub use self::format::{Element, Format};
pub use self::read::TensorFile;
pub use self::write::TensorWriter;

#[cfg(target_endian = "big")]
compile_error!("tensors are stored little-endian, and are copied without swapping bytes");

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Result, Source};

    const FORMAT: Format = Format { name: "test", version: 2, max_bytes: 1 << 20 };

    fn bytes(format: Format, values: [f64; 2]) -> Vec<u8> {
        let mut writer = TensorWriter::new(format, "t.safetensors");
        writer.append("small", &[], &[-1_i8, 2, 3]).unwrap();
        writer.append("rows", &[2], &values).unwrap();
        writer.append("rows", &[2], &[3.0, 4.0]).unwrap();
        writer.into_bytes(&"note").unwrap()
    }

    fn open(bytes: &[u8]) -> Result<TensorFile> {
        TensorFile::read(Source::from_bytes("t.safetensors", bytes), FORMAT)
    }

    fn refusal(bytes: &[u8]) -> String {
        open(bytes).err().unwrap().to_string()
    }

    #[test]
    fn what_is_written_is_read() {
        let file = open(&bytes(FORMAT, [1.0, 2.0])).unwrap();
        assert_eq!(file.description::<String>().unwrap(), "note");
        assert_eq!(file.shape("rows").unwrap(), [2, 2]);
        assert_eq!(*file.tensor::<f64>("rows", &[2, 2]).unwrap(), [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(*file.tensor::<i8>("small", &[3]).unwrap(), [-1, 2, 3]);
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_detected() {
        let whole = bytes(FORMAT, [1.0, 2.0]);
        for at in 0..whole.len() {
            assert!(open(&whole[..at]).is_err(), "cut at {at}");
            let mut altered = whole.clone();
            altered[at] ^= 4;
            assert!(open(&altered).is_err(), "flip at {at}");
        }
    }

    #[test]
    fn rows_are_read_from_disk_under_the_same_checks() {
        let whole = bytes(FORMAT, [1.0, 2.0]);
        let on_disk = |bytes: &[u8]| {
            let file = TensorFile::on_disk_unchecked(Source::from_bytes("t", bytes), FORMAT)?;
            file.check_checksum().map(|()| file)
        };
        let file = on_disk(&whole).unwrap();
        assert_eq!(*file.rows::<f64>("rows", &[2, 2], 1..2).unwrap(), [3.0, 4.0]);
        assert!(file.rows::<f64>("rows", &[2, 2], 1..3).is_err());
        let mut altered = whole.clone();
        altered[whole.len() - 1] ^= 1;
        assert!(on_disk(&altered).is_err() && on_disk(&whole[..whole.len() - 1]).is_err());
    }

    #[test]
    fn a_writer_resumes_at_its_checkpoint_unless_the_job_or_a_spool_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let (path, partial) = (folder.path().join("t"), folder.path().join("t.partial"));
        let interrupted = || {
            let (mut writer, _) = TensorWriter::resumable(FORMAT, &path, "job").unwrap();
            writer.append("rows", &[2], &[1.0, 2.0]).unwrap();
            writer.checkpoint(7).unwrap();
            writer.append("rows", &[2], &[9.0, 9.0]).unwrap();
        };
        interrupted();
        let (mut writer, progress) = TensorWriter::resumable(FORMAT, &path, "job").unwrap();
        writer.append("rows", &[2], &[3.0, 4.0]).unwrap();
        writer.append("small", &[], &[-1_i8, 2, 3]).unwrap();
        writer.stage(&"note").unwrap().commit().unwrap();
        assert!(progress == 7 && !partial.exists());
        assert_eq!(std::fs::read(&path).unwrap(), bytes(FORMAT, [1.0, 2.0]));

        interrupted();
        assert_eq!(TensorWriter::resumable(FORMAT, &path, "another job").unwrap().1, 0);
        let files = std::fs::read_dir(&partial).unwrap().map(|entry| entry.unwrap().path());
        for spool in files.filter(|file| file.extension().unwrap() == "spool") {
            std::fs::write(spool, [0; 32]).unwrap();
        }
        assert_eq!(TensorWriter::resumable(FORMAT, &path, "job").unwrap().1, 0);
    }

    #[test]
    fn a_newer_version_says_so() {
        let message = refusal(&bytes(Format { version: 3, ..FORMAT }, [1.0, 2.0]));
        assert!(message.contains("version 3") && message.contains("newer"), "{message}");
    }

    #[test]
    fn another_format_is_named() {
        let message = refusal(&bytes(Format { name: "other", ..FORMAT }, [1.0, 2.0]));
        assert_eq!(message, "t.safetensors: expected a test file, found a \"other\" file");
    }

    #[test]
    fn a_wrong_tensor_is_named() {
        let file = open(&bytes(FORMAT, [1.0, f64::NAN])).unwrap();
        let message = |name, shape| file.tensor::<f64>(name, shape).unwrap_err().to_string();
        assert!(message("absent", &[1]).ends_with("tensor `absent`: missing"));
        assert!(message("rows", &[4]).ends_with("expected F64 [4], found F64 [2, 2]"));
        assert!(message("rows", &[2, 2]).ends_with("element 1 is not finite"));
    }
}
